// A float32 batch norm that no layer has taken in becomes a product and a sum, which can be fused.
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

wick_ir_value *wick_lower_batch_norms(wick_graph *graph, wick_node *node) {
  wick_ir_value *scale = NULL, *shift = NULL;
  if (!wick_is_constant_batch_norm(graph, node)) return NULL;
  wick_ir_value *input = wick_node_arg(graph, node, 0);
  if (!wick_batch_norm_constants(graph, node, wick_ir_tensor(input)->rank - 1, &scale, &shift))
    return NULL;
  return WICK_ADD(graph, &wick_op_add, WICK_ADD(graph, &wick_op_mul, input, scale), shift,
                  wick_graph_int(graph, 1));
}
