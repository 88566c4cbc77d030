// Calls whose shapes are found only in a run: because they depend on elements or on a scalar that
// does, or because the bounds of their arguments do not fit each other.
#ifndef WICK_IR_DEFER_H
#define WICK_IR_DEFER_H

#include "ir/graph.h"

// As wick_graph_insert, but while the graph has `bounds`, such a call becomes a deferred node.
wick_node *wick_graph_insert_or_defer(wick_graph *graph, const wick_op *op,
                                      wick_ir_value *const *args, size_t arg_count,
                                      const wick_dtype *dtypes, size_t out_count);

#endif
