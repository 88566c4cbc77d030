// An inverted residual block starts as a depthwise layer. It takes in the convolution before it,
// and the 1x1 convolution or the channel means after it.
#include "backends/cpu/passes/passes.h"

// A block's weights are used again for every few lines, so they must stay in the cache.
enum { RESIDENT_WEIGHTS = 120 << 10 };

static int64_t weight_count(const wick_graph *graph, const wick_node *node) {
  return wick_numel(wick_ir_tensor(wick_node_arg(graph, node, WICK_LAYER_WEIGHT)));
}

static wick_ir_value *add_expansion(wick_graph *graph, const wick_node *block) {
  const wick_node *conv =
      wick_only_made_by(graph, wick_node_arg(graph, block, WICK_LAYER_INPUT), &wick_op_packed_conv);
  if (!conv) return NULL;
  const wick_layer_group *group = block->step.attributes;
  wick_call call = wick_node_call(graph, conv);
  wick_layer layer = wick_layer_of(&call, 0);
  wick_call block_call = wick_node_call(graph, block);
  wick_layer filter = wick_layer_of(&block_call, 0);
  bool fits = group->count == 1 && !wick_has_halves(layer.params) && layer.groups == 1 &&
              !layer.residual && (layer.weight->rank == 4 || wick_is_pointwise(graph, conv)) &&
              wick_block_can_expand(&filter) && wick_numel(layer.weight) <= 2 * RESIDENT_WEIGHTS &&
              layer.params->epilogue.y_zero == group->layers[0].input_zero;
  return fits ? wick_add_inverted_residual(graph, conv, block) : NULL;
}

// The block that makes `value`, if it gives no means yet.
static wick_node *open_block(const wick_graph *graph, const wick_ir_value *value) {
  wick_node *block = wick_made_by(graph, value, &wick_op_inverted_residual);
  return block && block->step.outs.count == 1 ? block : NULL;
}

static wick_ir_value *add_projection(wick_graph *graph, const wick_node *conv) {
  const wick_ir_value *input = wick_node_arg(graph, conv, WICK_LAYER_INPUT);
  const wick_node *block = open_block(graph, input);
  if (!block || input->uses != 1 || !wick_is_pointwise(graph, conv)) return NULL;
  const wick_layer_group *group = block->step.attributes;
  bool expands = group->filter > 0, projects = group->filter + 1 < group->count;
  wick_call call = wick_node_call(graph, block);
  wick_layer filter = wick_layer_of(&call, group->filter);
  int64_t weights = (expands ? weight_count(graph, block) : 0) + weight_count(graph, conv);
  bool fits = !projects && !wick_has_halves(conv->step.attributes) && weights <= RESIDENT_WEIGHTS &&
              wick_block_can_project(&filter, expands, wick_ir_tensor(input));
  return fits ? wick_add_inverted_residual(graph, block, conv) : NULL;
}

// For a mean over all of the axes, in whatever order the dimensions reach it.
static wick_ir_value *add_means(wick_graph *graph, const wick_node *mean) {
  int order[WICK_MAX_RANK];
  const wick_ir_value *input = wick_skip_permute(graph, wick_node_arg(graph, mean, 0), order),
                      *out = wick_node_out(graph, mean, 0);
  wick_node *block = open_block(graph, input);
  wick_call call = wick_node_call(graph, mean);
  uint32_t dims = 0, reduced = 0;
  int rank = wick_ir_tensor(input)->rank;
  if (!block || !wick_is_f32(out) || !wick_node_arg(graph, mean, 1)->is_constant ||
      wick_check_dims(&call, 1, rank, &dims) != WICK_OK)
    return NULL;
  for (int d = 0; d < rank; d++) reduced |= (dims >> d & 1) << order[d];
  if (reduced != (1u << rank) - 4) return NULL;
  wick_ir_value *means = wick_graph_permute(graph, wick_graph_add_output(graph, block), order);
  return wick_ir_tensor(out)->rank == rank
             ? means
             : WICK_ADD(graph, &wick_op_squeeze_dims, means, wick_node_arg(graph, mean, 1));
}

wick_ir_value *wick_fuse_inverted_residuals(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  return op == &wick_op_inverted_residual ? add_expansion(graph, node)
         : op == &wick_op_packed_conv     ? add_projection(graph, node)
         : op == &wick_op_mean            ? add_means(graph, node)
                                          : NULL;
}
