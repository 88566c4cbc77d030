// What depends only on constants is computed once, at load.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "transforms/quantize/q8.h"
#include "transforms/rewrites.h"

// A tensor of one repeated value becomes one element with strides of 0.
static wick_ir_value *as_repeated_element(wick_graph *graph, const wick_node *node) {
  const wick_op *op = node->step.op;
  if (op != &wick_op_full && op != &wick_op_full_like && op != &wick_op_fill) return NULL;
  const wick_ir_value *out = wick_node_out(graph, node, 0), *value = wick_node_arg(graph, node, 1);
  if (out->is_dynamic || !value->is_constant) return NULL;
  const wick_tensor *like = wick_ir_tensor(out);
  wick_ir_value *element = wick_graph_constant(graph, &(wick_tensor){.dtype = like->dtype});
  if (!element) return NULL;
  wick_tensor given = wick_as_tensor(&value->operand), *tensor = element->operand.tensor;
  wick_copy(graph->cpu, tensor, &given);
  *tensor = wick_tensor_expand(tensor, like);
  return element;
}

wick_ir_value *wick_fold_constants(wick_graph *graph, wick_node *node) {
  if (wick_node_needs_widening(graph, node) && wick_has_constants_from(graph, node, 0))
    return wick_widen_operators(graph, node);
  wick_ir_value *repeated = as_repeated_element(graph, node);
  if (!repeated) wick_graph_fold(graph, node);
  return repeated;
}

wick_ir_value *wick_fold_all_but_weights(wick_graph *graph, wick_node *node) {
  bool is_kept = wick_dequantizes_weight(graph, node) || wick_dequantizes_bias(graph, node) ||
                 node->step.op == &wick_op_unpack_int4;
  return is_kept ? NULL : wick_fold_constants(graph, node);
}
