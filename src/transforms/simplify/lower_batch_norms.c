// A batch norm that no layer has taken in becomes a product and a sum in float32, which can be
// fused.
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

wick_ir_value *wick_lower_batch_norms(wick_graph *graph, wick_node *node) {
  wick_ir_value *scale = NULL, *shift = NULL;
  if (!wick_is_constant_batch_norm(graph, node)) return NULL;
  wick_ir_value *input = wick_node_arg(graph, node, 0);
  if (!wick_batch_norm_constants(graph, node, wick_ir_tensor(input)->rank - 1, &scale, &shift))
    return NULL;
  wick_ir_value *scaled =
      WICK_ADD(graph, &wick_op_mul, wick_graph_cast(graph, input, WICK_FLOAT32), scale);
  return wick_graph_cast(graph,
                         WICK_ADD(graph, &wick_op_add, scaled, shift, wick_graph_int(graph, 1)),
                         wick_ir_tensor(input)->dtype);
}
