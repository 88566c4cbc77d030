// Each layer gets the CPU's op that suits it, and the step that prepares that op's input.
#include "backends/cpu/layers/depthwise.h"
#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/layers/repacked_conv.h"
#include "backends/cpu/passes/passes.h"

_Static_assert(sizeof(wick_layer_params) == 224,
               "honour the new field in each layer, or lower it here");

void wick_split_quantization(wick_graph *graph, wick_node *node, const wick_row_rule *rule) {
  wick_ir_value *args[] = {wick_node_arg(graph, node, WICK_LAYER_INPUT),
                           wick_node_arg(graph, node, WICK_LAYER_INPUT_SCALES),
                           wick_node_arg(graph, node, WICK_LAYER_INPUT_ZERO_POINTS)},
                *none = wick_graph_none(graph);
  wick_graph_set_arg(
      graph, node, WICK_LAYER_INPUT,
      wick_graph_add_with(graph, &wick_op_quantize_rows, rule, args, WICK_COUNT(args), WICK_INT8));
  wick_graph_set_arg(graph, node, WICK_LAYER_INPUT_SCALES, none);
  wick_graph_set_arg(graph, node, WICK_LAYER_INPUT_ZERO_POINTS, none);
}

static void join_taps(wick_graph *graph, wick_node *node, const wick_layer *layer) {
  int rank = layer->weight->rank, order[WICK_MAX_RANK];
  const int64_t *sizes = layer->weight->sizes;
  if (!wick_transposed_joins_taps(layer) || sizes[0] * sizes[rank - 2] == 1) return;
  for (int d = 0; d < rank; d++) order[d] = (d + 2) % rank;
  wick_graph_set_arg(
      graph, node, WICK_LAYER_WEIGHT,
      wick_graph_layout(graph, wick_node_arg(graph, node, WICK_LAYER_WEIGHT), order));
}

static bool has_constants(const wick_graph *graph, const wick_node *node) {
  return wick_node_arg(graph, node, WICK_LAYER_WEIGHT)->is_constant &&
         wick_node_arg(graph, node, WICK_LAYER_BIAS)->is_constant;
}

static wick_ir_value *add_repacked(wick_graph *graph, const wick_node *node, const wick_op *op) {
  wick_repacked_params params = wick_repacked_params_of(op, node->step.attributes);
  wick_ir_value *args[WICK_LAYER_ARGS];
  wick_list_args(graph, node, args);
  return wick_graph_add_with(graph, &wick_op_repacked_conv, &params, args, WICK_LAYER_ARGS,
                             WICK_FLOAT32);
}

// XNNPACK's files hold a signal as an image that is one pixel wide. As one line, it is the same in
// memory, and is read in long runs.
wick_ir_value *wick_lay_columns_flat(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_conv_layer) return NULL;
  static const int turned[] = {0, 1, 3, 2};
  wick_layer_parts layer = wick_layer_parts_of(graph, node);
  const wick_tensor *input = wick_ir_tensor(layer.args[WICK_LAYER_INPUT]);
  wick_layer_axis x = layer.params.axes[2];
  if (input->rank != 4 || input->sizes[3] != 1 || input->sizes[2] == 1 || x.pad_before ||
      x.pad_after || wick_is_blockwise_layer(&layer.params))
    return NULL;
  layer.params.axes[2] = layer.params.axes[1];
  layer.params.axes[1] = x;
  for (int i = 0; i < WICK_LAYER_ARGS; i++) {
    const wick_tensor *arg = wick_operand_tensor(&layer.args[i]->operand);
    if (arg && arg->rank == 4) layer.args[i] = wick_graph_permute(graph, layer.args[i], turned);
  }
  return wick_graph_permute(graph, wick_add_layer(graph, node->step.op, &layer), turned);
}

// A layer whose op has no kernel for its half types runs in float32, between casts.
wick_ir_value *wick_widen_layers(wick_graph *graph, wick_node *node) {
  if (!wick_is_layer(node)) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  bool is_linear = node->step.op == &wick_op_linear_layer;
  if (wick_is_blockwise_layer(layer.params))
    return is_linear ? NULL : wick_split_casts(graph, node);
  return layer.params->types.sum == WICK_FLOAT32 && has_constants(graph, node)
             ? NULL
             : wick_split_casts(graph, node);
}

// The depthwise kernels skip some of the padding and multiply zeros of their own, which would show
// beside an infinite weight.
static bool is_depthwise(const wick_graph *graph, const wick_node *node, const wick_layer *layer) {
  const wick_ir_value *weight = wick_node_arg(graph, node, WICK_LAYER_WEIGHT);
  return wick_depthwise_suits(layer) && (!weight->is_constant || wick_has_finite_elements(weight));
}

static wick_ir_value *lower_convolution(wick_graph *graph, wick_node *node) {
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  const wick_op *op = wick_is_blockwise_layer(layer.params) ? &wick_op_blockwise_conv
                      : is_depthwise(graph, node, &layer)   ? &wick_op_inverted_residual
                      : layer.params->is_transposed         ? &wick_op_transposed_conv
                                                            : &wick_op_packed_conv;
  bool casts_input = wick_layer_casts_input(&layer);
  if (op == &wick_op_transposed_conv) join_taps(graph, node, &layer);
  if (op == &wick_op_transposed_conv || op == &wick_op_inverted_residual) {
    wick_split_input_activation(graph, node);
    wick_split_edge_padding(graph, node);
  }
  if (op == &wick_op_transposed_conv && casts_input) wick_split_input_cast(graph, node);
  if (!has_constants(graph, node)) return add_repacked(graph, node, op);
  if (op == &wick_op_inverted_residual) return wick_add_inverted_residual(graph, node, NULL);
  node->step.op = op;
  return NULL;
}

wick_ir_value *wick_lower_layers(wick_graph *graph, wick_node *node) {
  if (node->step.op == &wick_op_conv_layer) return lower_convolution(graph, node);
  if (node->step.op != &wick_op_linear_layer) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  node->step.op =
      wick_is_blockwise_layer(layer.params) ? &wick_op_blockwise_linear : &wick_op_packed_linear;
  if (!wick_arg_given(&call, WICK_LAYER_INPUT_SCALES)) return NULL;
  wick_row_rule rule = wick_layer_row_rule(&layer);
  wick_split_quantization(graph, node, &rule);
  return NULL;
}
