#include "import/executorch/storage.h"

#include "ir/build.h"
#include "ops/ops.h"

bool wick_reads_storage(const wick_op *op) { return wick_op_builtin(op)->reads_storage; }

// An op that updates the argument keeps its dimensions. The others take it as one row.
wick_edge *wick_storage_argument(wick_graph *graph, const wick_op *op, wick_edge *edge,
                                 const int *order) {
  edge = wick_graph_permute(graph, edge, order);
  return wick_op_builtin(op)->updates_part
             ? edge
             : WICK_ADD(graph, &wick_op_view, edge, WICK_INTS(graph, -1));
}

wick_edge *wick_storage_result(wick_graph *graph, const wick_op *op, wick_edge *edge,
                               const int *order) {
  return wick_op_builtin(op)->updates_part ? wick_graph_unpermute(graph, edge, order) : edge;
}
