// What comes before a convolution moves into it: pads of any mode, and an activation. A back end
// can then apply them as it reads the input. Any float layer takes in a cast from a half type.
#include <math.h>

#include "transforms/recognize/layers.h"
#include "transforms/recognize/pads.h"
#include "transforms/rewrites.h"

enum { MOST_VIEWS = 4, MOST_PADS = 6 };

// The permutes and reshapes between a value and a layer's input.
typedef struct approach {
  const wick_node *views[MOST_VIEWS];  // from the layer back
  int count;
  wick_ir_value *source;
} approach;

static approach approach_of(const wick_graph *graph, wick_ir_value *input) {
  approach way = {.source = input};
  while (way.count < MOST_VIEWS &&
         (wick_is_reshape(way.source->producer) ||
          wick_made_by(graph, way.source, &wick_op_permute)) &&
         wick_has_constant_options(graph, way.source->producer)) {
    way.views[way.count++] = way.source->producer;
    way.source = wick_node_arg(graph, way.source->producer, 0);
  }
  return way;
}

// Restates a padding of a view's input as one of its result. False if the view mixes dimensions.
static bool carry_padding(const wick_graph *graph, const wick_node *view, wick_padding *padding) {
  const wick_ir_value *out = wick_node_out(graph, view, 0);
  const wick_tensor *from = wick_ir_tensor(wick_node_arg(graph, view, 0)),
                    *to = wick_ir_tensor(out);
  int order[WICK_MAX_RANK];
  bool is_permute = view->step.op == &wick_op_permute;
  if (is_permute) wick_permute_order(graph, view, order);
  if (!is_permute && out->is_dynamic && view->step.op != &wick_op_unsqueeze) return false;
  wick_padding carried = {.mode = padding->mode};
  for (int d = 0, next = 0; d < to->rank; d++) {
    if (!is_permute) {
      if (to->sizes[d] == 1) continue;
      while (next < from->rank && from->sizes[next] == 1) next++;
      if (next == from->rank || from->sizes[next] != to->sizes[d]) return false;
      order[d] = next++;
    }
    carried.before[d] = padding->before[order[d]];
    carried.after[d] = padding->after[order[d]];
  }
  *padding = carried;
  return true;
}

static bool fuse_pad(wick_graph *graph, wick_node *layer) {
  wick_layer_params *params = wick_node_attributes(layer);
  approach way = approach_of(graph, wick_node_arg(graph, layer, WICK_LAYER_INPUT));
  wick_padding carried[MOST_VIEWS + 1], own = {.mode = params->pad_mode};
  if (!wick_read_padding(graph, way.source->producer, params->input_zero, &carried[way.count]))
    return false;
  wick_ir_value *x = wick_node_arg(graph, way.source->producer, 0);
  if (wick_numel(wick_ir_tensor(x)) == 0) return false;  // so a padded size is never 1
  for (int i = way.count - 1; i >= 0; i--) {
    carried[i] = carried[i + 1];
    if (!carry_padding(graph, way.views[i], &carried[i])) return false;
  }
  const wick_tensor *padded = wick_ir_tensor(wick_node_arg(graph, layer, WICK_LAYER_INPUT));
  wick_layer_axis *axes = params->axes + (5 - padded->rank);
  for (int d = 2; d < padded->rank; d++)
    own.before[d] = axes[d - 2].pad_before, own.after[d] = axes[d - 2].pad_after;
  if (!wick_join_paddings(&own, &carried[0])) return false;
  for (int d = 0; d < padded->rank; d++) {
    int64_t size = padded->sizes[d] - carried[0].before[d] - carried[0].after[d],
            amount = own.before[d] + own.after[d];
    if (amount > (d < 2 ? 0 : wick_most_layer_padding(size))) return false;
  }
  for (int i = way.count - 1; i >= 0; i--) {
    wick_tensor like = *wick_ir_tensor(wick_node_out(graph, way.views[i], 0));
    for (int d = 0; d < like.rank; d++) like.sizes[d] -= carried[i].before[d] + carried[i].after[d];
    const wick_op *op = way.views[i]->step.op;
    x = op == &wick_op_permute || op == &wick_op_unsqueeze ? wick_repeat_on(graph, way.views[i], x)
                                                           : wick_graph_reshape(graph, x, &like);
  }
  params->pad_mode = own.mode;
  for (int d = 2; d < padded->rank; d++) {
    axes[d - 2].pad_before = (int32_t)own.before[d];
    axes[d - 2].pad_after = (int32_t)own.after[d];
  }
  wick_graph_set_arg(graph, layer, WICK_LAYER_INPUT, x);
  return graph->status == WICK_OK;
}

static bool read_activation(const wick_graph *graph, const wick_node *node,
                            wick_input_activation *found) {
  double min = 0, max = 0, slope = 0;
  *found = (wick_input_activation){true, -INFINITY, INFINITY, .function = WICK_UNARY_NONE};
  if (wick_clamp_bounds(graph, node, &min, &max)) {
    found->min = (float)min, found->max = (float)max;
    return min <= 0 && max >= 0;
  }
  if (!node || !node->step.op->map.inputs ||
      !wick_are_like_floats(wick_node_arg(graph, node, 0), wick_node_out(graph, node, 0)))
    return false;
  if (node->step.op == &wick_op_leaky_relu) {
    bool is_constant = wick_constant_number(wick_node_arg(graph, node, 1), &slope);
    found->function = WICK_UNARY_LEAKY_RELU, found->slope = (float)slope;
    return is_constant && isfinite(found->slope);
  }
  found->function = wick_constant_function(graph, node);
  return found->function == WICK_UNARY_SILU || found->function == WICK_UNARY_HARDSWISH ||
         found->function == WICK_UNARY_ELU;
}

// An activation that alone reads a result is better left to join the node that makes it.
static bool is_shared(const wick_graph *graph, wick_ir_value *value) {
  approach way = approach_of(graph, value);
  for (int i = 0; i < way.count; i++) {
    if (wick_node_out(graph, way.views[i], 0)->uses > 1) return true;
  }
  return way.source->uses > 1 || !way.source->producer;
}

static void fuse_activation(wick_graph *graph, wick_node *layer) {
  wick_layer_params *params = wick_node_attributes(layer);
  approach way = approach_of(graph, wick_node_arg(graph, layer, WICK_LAYER_INPUT));
  wick_input_activation activation;
  if (!read_activation(graph, way.source->producer, &activation)) return;
  wick_ir_value *x = wick_node_arg(graph, way.source->producer, 0);
  if (!is_shared(graph, x)) return;
  for (int i = way.count - 1; i >= 0; i--) x = wick_repeat_on(graph, way.views[i], x);
  params->input_activation = activation;
  wick_graph_set_arg(graph, layer, WICK_LAYER_INPUT, x);
}

// Not after an activation, whose result a back end may round to the input's dtype.
static void fuse_widening(wick_graph *graph, wick_node *layer) {
  wick_layer_params *params = wick_node_attributes(layer);
  wick_ir_value *wide = wick_node_arg(graph, layer, WICK_LAYER_INPUT),
                *x = wick_skip_widening(graph, wide);
  if (x == wide || params->types.sum != WICK_FLOAT32 || params->input_activation.is_given) return;
  params->types.input = wick_ir_tensor(x)->dtype;
  wick_graph_set_arg(graph, layer, WICK_LAYER_INPUT, x);
}

wick_ir_value *wick_fuse_prologues(wick_graph *graph, wick_node *node) {
  const wick_layer_params *params = node->step.attributes;
  if (wick_is_layer(node)) fuse_widening(graph, node);
  if (node->step.op != &wick_op_conv_layer || wick_is_blockwise_layer(params) ||
      params->is_transposed)
    return NULL;
  for (int i = 0; i < MOST_PADS && fuse_pad(graph, node); i++) continue;
  if (graph->status == WICK_OK && !params->input_activation.is_given) fuse_activation(graph, node);
  return NULL;
}
