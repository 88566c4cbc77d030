// Linear layers that read the same input become one product, where the first of them stood.
#include "backends/cpu/passes/passes.h"

// The product decides the dtype in which the shared rows are read.
static bool have_one_product(const wick_layer_params *a, const wick_layer_params *b) {
  return wick_is_blockwise_layer(a) ||
         (a->types.weight == b->types.weight && a->may_round == b->may_round);
}

wick_ir_value *wick_fuse_horizontally(wick_graph *graph, wick_node *node) {
  // From an input to the first output of its latest layer.
  wick_table *readers = wick_sweep_table(graph);
  if (!readers || !wick_is_cpu_linear(node) ||
      wick_node_arg(graph, node, WICK_LAYER_RESIDUAL)->operand.kind != WICK_NONE)
    return NULL;
  bool is_blockwise = node->step.op == &wick_op_blockwise_linear;
  uint64_t input = 2 * (uint64_t)node->step.args.at[WICK_LAYER_INPUT] + is_blockwise;
  wick_id earlier_out = wick_table_get(readers, input);
  wick_node *earlier = earlier_out < 0 ? NULL : wick_graph_value(graph, earlier_out)->producer;
  if (!earlier || earlier->step.outs.count == WICK_MOST_LAYERS ||
      !have_one_product(earlier->step.attributes, node->step.attributes)) {
    wick_table_set(readers, input, node->step.outs.at[0]);
    return NULL;
  }
  wick_layer_group *group = wick_graph_new(graph, 1, sizeof *group);
  if (!group) return NULL;
  wick_group_append(group, earlier);
  wick_group_append(group, node);
  earlier->step.attributes = group;
  wick_graph_absorb(graph, earlier, node,
                    is_blockwise ? &wick_op_blockwise_linears : &wick_op_packed_linears);
  return NULL;
}
