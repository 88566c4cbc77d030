// Each depthwise layer becomes a block, which takes in the convolution before it, and the 1x1
// convolution or the channel means after it.
#include "backends/cpu/layers/inverted_residual.h"
#include "backends/cpu/passes/passes.h"
#include "transforms/recognize/layers.h"

// A block's weights are used again for every few lines, so they must stay in the cache.
enum { RESIDENT_WEIGHTS = 120 << 10, FEWEST_PROJECTED_LINES = 12 };

static int64_t weight_count(const wick_graph *graph, const wick_node *node, int first_arg) {
  const wick_tensor *weight =
      wick_operand_tensor(&wick_node_arg(graph, node, first_arg + WICK_LAYER_WEIGHT)->operand);
  return weight ? wick_numel(weight) : 0;
}

static bool can_expand(const wick_graph *graph, const wick_node *conv, const wick_node *depthwise) {
  if (!conv) return false;
  wick_call call = wick_node_call(graph, conv), next_call = wick_node_call(graph, depthwise);
  wick_layer layer = wick_conv_layer(&call, 0), next = wick_conv_layer(&next_call, 0);
  return layer.groups == 1 && !layer.residual && wick_numel(layer.weight) <= 2 * RESIDENT_WEIGHTS &&
         wick_layer_q8(&layer, WICK_Q8_OUTPUT_ZERO) == wick_layer_q8(&next, WICK_Q8_INPUT_ZERO);
}

static wick_ir_value *make_block(wick_graph *graph, const wick_node *depthwise) {
  wick_ir_value *input = wick_node_arg(graph, depthwise, WICK_LAYER_INPUT), *args[WICK_BLOCK_ARGS];
  const wick_node *expand = wick_only_made_by(graph, input, &wick_op_packed_conv);
  if (!can_expand(graph, expand, depthwise)) expand = NULL;
  wick_conv_args(graph, expand, args + WICK_BLOCK_EXPAND);
  wick_conv_args(graph, depthwise, args + WICK_BLOCK_DEPTHWISE);
  wick_conv_args(graph, NULL, args + WICK_BLOCK_PROJECT);
  args[WICK_BLOCK_DEPTHWISE + WICK_LAYER_INPUT] = wick_graph_none(graph);
  if (!expand) args[0] = input;
  return wick_graph_add(graph, &wick_op_inverted_residual, args, WICK_COUNT(args));
}

// The block that makes `value`, if it gives no means yet.
static wick_node *open_block(const wick_graph *graph, const wick_ir_value *value) {
  wick_node *block = wick_made_by(graph, value, &wick_op_inverted_residual);
  return block && block->step.outs.count == 1 ? block : NULL;
}

static wick_ir_value *add_projection(wick_graph *graph, const wick_node *conv) {
  const wick_ir_value *input = wick_node_arg(graph, conv, WICK_LAYER_INPUT);
  const wick_node *block = open_block(graph, input);
  if (!block || weight_count(graph, block, WICK_BLOCK_PROJECT) > 0 || input->uses != 1 ||
      !wick_is_pointwise(graph, conv))
    return NULL;
  const int64_t *sizes = wick_ir_tensor(input)->sizes;
  if (sizes[0] * sizes[2] < FEWEST_PROJECTED_LINES ||
      weight_count(graph, block, WICK_BLOCK_EXPAND) + weight_count(graph, conv, 0) >
          RESIDENT_WEIGHTS) {
    return NULL;
  }
  wick_ir_value *args[WICK_BLOCK_ARGS];
  for (int i = 0; i < WICK_BLOCK_PROJECT; i++) args[i] = wick_node_arg(graph, block, i);
  wick_conv_args(graph, conv, args + WICK_BLOCK_PROJECT);
  args[WICK_BLOCK_PROJECT + WICK_LAYER_INPUT] = wick_graph_none(graph);
  return wick_graph_add(graph, &wick_op_inverted_residual, args, WICK_COUNT(args));
}

// For a mean over the height and the width, in whatever order the dimensions reach it.
static wick_ir_value *add_means(wick_graph *graph, const wick_node *mean) {
  int order[WICK_MAX_RANK];
  const wick_ir_value *input = wick_skip_permute(graph, wick_node_arg(graph, mean, 0), order),
                      *out = wick_node_out(graph, mean, 0);
  wick_node *block = open_block(graph, input);
  wick_call call = wick_node_call(graph, mean);
  uint32_t dims = 0, reduced = 0;
  if (!block || !wick_is_f32(out) || !wick_node_arg(graph, mean, 1)->is_constant ||
      wick_check_dims(&call, 1, 4, &dims) != WICK_OK)
    return NULL;
  for (int d = 0; d < 4; d++) reduced |= (dims >> d & 1) << order[d];
  if (reduced != (1u << 2 | 1u << 3)) return NULL;
  wick_ir_value *means = wick_graph_permute(graph, wick_graph_add_output(graph, block), order);
  return wick_ir_tensor(out)->rank == 4
             ? means
             : WICK_ADD(graph, &wick_op_squeeze_dims, means, wick_node_arg(graph, mean, 1));
}

void wick_fuse_inverted_residuals(wick_graph *graph, wick_node *node, void *context) {
  (void)context;
  const wick_op *op = node->step.op;
  wick_ir_value *fused = op == &wick_op_depthwise     ? make_block(graph, node)
                         : op == &wick_op_packed_conv ? add_projection(graph, node)
                         : op == &wick_op_mean        ? add_means(graph, node)
                                                      : NULL;
  wick_graph_replace(graph, wick_node_out(graph, node, 0), fused);
}
