// Calls whose shapes are found only in a run: because they depend on elements or on a scalar that
// does, or because the bounds of their arguments do not fit each other.
#ifndef WICK_IR_DEFER_H
#define WICK_IR_DEFER_H

#include "ir/graph.h"

// For a node whose arguments are of the right kinds.
bool wick_graph_must_defer(wick_graph *graph, const wick_node *node, bool is_dynamic);

// For such a node once it is in the graph.
void wick_graph_defer(wick_graph *graph, wick_node *node, const wick_dtype *dtypes);

#endif
