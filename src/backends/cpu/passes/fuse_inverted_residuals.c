// An inverted residual block starts as a depthwise layer. It takes in the convolution before it,
// and the 1x1 convolution or the channel means after it.
#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/passes/passes.h"

// A block's weights are used again for every few lines, so they must stay in the cache.
enum { RESIDENT_WEIGHTS = 120 << 10 };

static int64_t weight_count(const wick_graph *graph, const wick_node *node) {
  return wick_numel(wick_ir_tensor(wick_node_arg(graph, node, WICK_LAYER_WEIGHT)));
}

// Halves between two layers may go unrounded if they are the model's own dtype, and not the result
// of a cast.
static bool can_join(const wick_layer_params *first, const wick_layer_params *second) {
  wick_dtype between = first->types.output;
  return !wick_is_half(between) ||
         (first->types.weight == between && second->types.weight == between);
}

// Gives the dtype of what a block's layer passes to the next one.
static void pass_on_as(wick_ir_value *block, int layer, wick_dtype dtype) {
  wick_layer_group *group = block ? wick_node_attributes(block->producer) : NULL;
  if (group) group->layers[layer].types.output = group->layers[layer + 1].types.input = dtype;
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
  bool fits = group->count == 1 && can_join(layer.params, filter.params) && layer.groups == 1 &&
              !layer.residual && (layer.weight->rank == 4 || wick_is_pointwise(graph, conv)) &&
              wick_block_can_expand(&filter) && wick_numel(layer.weight) <= 2 * RESIDENT_WEIGHTS &&
              layer.params->epilogue.y_zero == group->layers[0].input_zero;
  wick_ir_value *fused = fits ? wick_add_inverted_residual(graph, conv, block) : NULL;
  if (wick_is_half(layer.params->types.output)) pass_on_as(fused, 0, WICK_FLOAT32);
  return fused;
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
  wick_call conv_call = wick_node_call(graph, conv);
  wick_layer project = wick_layer_of(&conv_call, 0);
  bool casts = wick_layer_casts_input(&project);
  bool fits = !projects && !(casts && filter.is_integer) &&
              can_join(filter.params, project.params) && weights <= RESIDENT_WEIGHTS &&
              wick_block_can_project(&filter, expands, wick_ir_tensor(input));
  wick_ir_value *fused = fits ? wick_add_inverted_residual(graph, block, conv) : NULL;
  if (casts) pass_on_as(fused, group->filter, wick_products[wick_layer_product(&project)].a);
  return fused;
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
  if (!block || !wick_is_float(out) || wick_ir_tensor(out)->dtype != wick_ir_tensor(input)->dtype ||
      !wick_node_arg(graph, mean, 1)->is_constant ||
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
