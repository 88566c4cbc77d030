// A matrix product whose right side is a constant, of floats or dequantized, becomes a layer.
#include "transforms/quantize/blockwise.h"
#include "transforms/quantize/q8.h"
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

// The right side as a weight of [outputs, inputs], or NULL if it is no single matrix.
static wick_ir_value *as_weight(wick_graph *graph, const wick_node *node, wick_ir_value *right) {
  if (node->step.op == &wick_op_linear) return right;
  wick_tensor matrix = *wick_ir_tensor(right);
  for (; matrix.rank > 2; wick_tensor_remove_dim(&matrix, 0)) {
    if (matrix.sizes[0] > 1 && matrix.strides[0] != 0) return NULL;
  }
  wick_tensor_swap_dims(&matrix, 0, 1);
  wick_ir_value *weight = wick_graph_tensor(graph, &matrix);
  if (weight) weight->is_temporary = right->is_temporary;
  return weight;
}

// For an addend that is no bias. A half result is rounded only after the sum.
static wick_ir_value *add_with_addend(wick_graph *graph, wick_layer_parts *parts,
                                      wick_ir_value *addend, const wick_tensor *result) {
  wick_dtype dtype = parts->params.types.output;
  if (wick_is_half(dtype) && !addend->is_dynamic && !parts->args[WICK_LAYER_INPUT]->is_dynamic &&
      wick_same_shape(wick_ir_tensor(addend), result)) {
    parts->args[WICK_LAYER_RESIDUAL] = addend;
    return wick_add_layer(graph, &wick_op_linear_layer, parts);
  }
  parts->params.types.output = WICK_FLOAT32;
  wick_ir_value *product = wick_add_layer(graph, &wick_op_linear_layer, parts);
  return wick_graph_cast(
      graph,
      WICK_ADD(graph, &wick_op_add, product, wick_graph_cast(graph, addend, WICK_FLOAT32),
               wick_graph_int(graph, 1)),
      dtype);
}

wick_ir_value *wick_recognize_linears(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  bool is_addmm = op == &wick_op_addmm;
  if (!is_addmm && op != &wick_op_linear && op != &wick_op_mm && op != &wick_op_bmm &&
      op != &wick_op_matmul)
    return NULL;
  if (is_addmm && !(wick_is_number(wick_node_arg(graph, node, 3), 1) &&
                    wick_is_number(wick_node_arg(graph, node, 4), 1)))
    return NULL;
  wick_ir_value *input = wick_node_arg(graph, node, is_addmm), *out = wick_node_out(graph, node, 0);
  wick_tensor result = *wick_ir_tensor(input);
  if (wick_ir_tensor(out)->rank == 0) return NULL;  // of two vectors
  result.sizes[result.rank - 1] = wick_size(wick_ir_tensor(out), -1);
  if (!wick_same_shape(&result, wick_ir_tensor(out))) return NULL;  // the input broadcasts
  wick_ir_value *weight = wick_node_arg(graph, node, is_addmm + 1);
  int output_dim = op == &wick_op_linear ? 0 : wick_ir_tensor(weight)->rank - 1;
  wick_integer_operands integer = {0};
  bool is_blockwise = !wick_is_weight(weight) &&
                      !wick_find_integer_operands(graph, input, weight, output_dim, &integer);
  if (is_blockwise && !wick_is_blockwise_weight(graph, weight)) return NULL;
  if (!is_blockwise) weight = as_weight(graph, node, integer.weight ? integer.weight : weight);
  if (!weight) return NULL;

  wick_ir_value *addend = is_addmm                ? wick_node_arg(graph, node, 0)
                          : op == &wick_op_linear ? wick_node_arg(graph, node, 2)
                                                  : NULL;
  if (addend && addend->operand.kind == WICK_NONE) addend = NULL;
  wick_ir_value *bias =
      wick_as_channel_vector(graph, wick_real_bias(graph, addend), &result, result.rank - 1);
  wick_layer_parts parts =
      wick_layer_begin(graph, integer.input ? integer.input : input, weight, bias);
  wick_use_integer_operands(graph, &integer, bias ? addend : NULL, &parts);
  if (is_blockwise && !wick_make_blockwise_linear(graph, output_dim, &parts)) return NULL;
  if (!addend || bias) return wick_add_layer(graph, &wick_op_linear_layer, &parts);
  return add_with_addend(graph, &parts, addend, &result);
}
