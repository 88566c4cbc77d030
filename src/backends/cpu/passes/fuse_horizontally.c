// Linear layers that read the same input become one product, where the first of them stood.
#include "backends/cpu/passes/passes.h"
#include "base/table.h"
#include "transforms/recognize/layers.h"

static void merge(wick_graph *graph, wick_node *node, void *context) {
  wick_table *readers = context;  // from an input to the first output of its latest layer
  if (!wick_is_linear_layer(node) ||
      wick_node_arg(graph, node, WICK_LAYER_RESIDUAL)->operand.kind != WICK_NONE)
    return;
  bool is_blockwise = node->step.op == &wick_op_blockwise_linear;
  uint64_t input = 2 * (uint64_t)node->step.args.at[WICK_LAYER_INPUT] + is_blockwise;
  wick_id earlier_out = wick_table_get(readers, input);
  wick_node *earlier = earlier_out < 0 ? NULL : wick_graph_value(graph, earlier_out)->producer;
  if (earlier && earlier->step.outs.count < WICK_MOST_LINEARS) {
    wick_graph_absorb(graph, earlier, node,
                      is_blockwise ? &wick_op_blockwise_linears : &wick_op_packed_linears);
  } else {
    wick_table_set(readers, input, node->step.outs.at[0]);
  }
}

wick_status wick_fuse_horizontally(wick_graph *graph) {
  return wick_sweep_with_table(graph, merge);
}
