#include "transforms/recognize/layers.h"

#include <math.h>

#include "ops/core/copy.h"
#include "ops/nn/batch_norm.h"
#include "transforms/rewrites.h"

bool wick_is_weight(const wick_ir_value *value) {
  return value->is_constant && wick_is_f32(value) && wick_numel(wick_ir_tensor(value)) > 0;
}

bool wick_is_linear_layer(const wick_node *node) {
  return node &&
         (node->step.op == &wick_op_packed_linear || node->step.op == &wick_op_blockwise_linear);
}

bool wick_is_layer(const wick_node *node) {
  const wick_op *op = node ? node->step.op : NULL;
  return wick_is_linear_layer(node) || op == &wick_op_blockwise_conv ||
         op == &wick_op_packed_conv || op == &wick_op_depthwise || op == &wick_op_transposed_conv;
}

bool wick_is_pointwise(const wick_graph *graph, const wick_node *node) {
  if (node->step.op != &wick_op_packed_conv) return false;
  wick_call call = wick_node_call(graph, node);
  wick_window window = wick_layer_window(&call);
  for (int i = 1; i < 3; i++) {
    const wick_axis *axis = &window.axes[i];
    if (axis->kernel != 1 || axis->stride != 1 || axis->pad_before || axis->pad_after) return false;
  }
  return wick_arg_int(&call, WICK_LAYER_GROUPS) == 1;
}

void wick_conv_args(wick_graph *graph, const wick_node *layer, wick_ir_value **args) {
  wick_ir_value *none = layer ? NULL : wick_graph_none(graph);
  for (int i = 0; i < WICK_LAYER_CONV_ARGS; i++)
    args[i] = layer ? wick_node_arg(graph, layer, i) : none;
}

void wick_layer_args(wick_graph *graph, wick_ir_value *input, wick_ir_value *weight,
                     wick_ir_value *bias, wick_ir_value **args) {
  args[WICK_LAYER_INPUT] = input;
  args[WICK_LAYER_WEIGHT] = weight;
  args[WICK_LAYER_SCALE] = args[WICK_LAYER_RESIDUAL] = args[WICK_LAYER_Q8] = wick_graph_none(graph);
  args[WICK_LAYER_BIAS] = bias ? bias : args[WICK_LAYER_SCALE];
  args[WICK_LAYER_MIN] = wick_graph_real(graph, -INFINITY);
  args[WICK_LAYER_MAX] = wick_graph_real(graph, INFINITY);
  args[WICK_LAYER_FUNCTION] = wick_graph_int(graph, WICK_UNARY_NONE);
}

wick_ir_value *wick_as_channel_vector(wick_graph *graph, wick_ir_value *value,
                                      const wick_tensor *like, int dim) {
  if (!value || !value->is_constant) return NULL;
  wick_tensor given = wick_as_tensor(&value->operand), spread = wick_tensor_expand(&given, like);
  for (int d = 0; d < like->rank; d++) {
    if (d != dim && spread.strides[d] != 0) return NULL;
  }
  wick_tensor source = {.data = given.data,
                        .dtype = given.dtype,
                        .rank = 1,
                        .sizes = {like->sizes[dim]},
                        .strides = {spread.strides[dim]}};
  wick_ir_value *vector = wick_graph_constant(
      graph, &(wick_tensor){.dtype = WICK_FLOAT32, .rank = 1, .sizes = {like->sizes[dim]}});
  if (vector) wick_copy(graph->cpu, wick_ir_tensor(vector), &source);
  return vector;
}

bool wick_is_constant_batch_norm(const wick_graph *graph, const wick_node *node) {
  return node->step.op == &wick_op_batch_norm && node->step.outs.count == 1 &&
         wick_has_constant_options(graph, node) && wick_is_f32(wick_node_arg(graph, node, 0));
}

bool wick_batch_norm_constants(wick_graph *graph, const wick_node *node, int rank,
                               wick_ir_value **scale, wick_ir_value **shift) {
  wick_tensor terms = {.dtype = WICK_FLOAT32,
                       .rank = 1,
                       .sizes = {wick_ir_tensor(wick_node_arg(graph, node, 0))->sizes[1]}};
  while (terms.rank < rank) wick_tensor_insert_dim(&terms, 1, 1, 0);
  *scale = wick_graph_constant(graph, &terms);
  *shift = wick_graph_constant(graph, &terms);
  if (!*scale || !*shift) return false;
  wick_call call = wick_node_call(graph, node);
  wick_batch_norm_terms(&call, wick_ir_tensor(*scale), wick_ir_tensor(*shift));
  return true;
}
