// An op need not compute extra outputs that nothing reads, such as max pooling's indices.
#include "transforms/rewrites.h"

wick_ir_value *wick_drop_unused_outputs(wick_graph *graph, wick_node *node) {
  if (!node->step.op->drops_extra) return NULL;
  for (int i = 1; i < node->step.outs.count; i++) {
    if (wick_node_out(graph, node, i)->uses > 0) return NULL;
  }
  node->step.outs.count = 1;
  return NULL;
}
