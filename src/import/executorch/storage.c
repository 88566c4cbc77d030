#include "import/executorch/storage.h"

#include "ir/build.h"
#include "ops/ops.h"

bool wick_reads_storage(const wick_op *op) { return wick_op_builtin(op)->reads_storage; }

// An op that updates the argument keeps its dimensions. The others take it as one row.
wick_ir_value *wick_storage_argument(wick_graph *graph, const wick_op *op, wick_ir_value *ir_value,
                                     const int *order) {
  ir_value = wick_graph_permute(graph, ir_value, order);
  return wick_op_builtin(op)->updates_part
             ? ir_value
             : WICK_ADD(graph, &wick_op_view, ir_value, WICK_INTS(graph, -1));
}

wick_ir_value *wick_storage_result(wick_graph *graph, const wick_op *op, wick_ir_value *ir_value,
                                   const int *order) {
  return wick_op_builtin(op)->updates_part ? wick_graph_unpermute(graph, ir_value, order)
                                           : ir_value;
}
