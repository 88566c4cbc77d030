// Runs nodes outside a session: to fold constants, and for an eager call. Layout nodes are added
// here too, since a node cannot run without them, and those of constants are folded in turn.
#ifndef WICK_IR_FOLD_H
#define WICK_IR_FOLD_H

#include "ir/graph.h"

// Adds a node with one output, declared as `dtype`, and folds it if the graph `folds_constants`.
wick_ir_value *wick_graph_add_with(wick_graph *graph, const wick_op *op, const void *attributes,
                                   wick_ir_value *const *args, size_t arg_count, wick_dtype dtype);

// `value`, dense in this dim order; with no order, with its last dimension adjacent.
wick_ir_value *wick_graph_layout(wick_graph *graph, wick_ir_value *value, const int *order);

// Gives a node its arguments in the layouts that its op asks for. Each becomes a step that copies
// only when it has to.
void wick_graph_place_layouts(wick_graph *graph, wick_node *node);

// Runs a node whose shapes are up to date, and whose arguments have their elements and layouts. An
// output goes to new memory, or to its entry in `targets` if that is there and has its layout.
// `targets` is NULL, or indexed by id. A failure of the op's `run` is not noted in the graph.
wick_status wick_graph_evaluate(wick_graph *graph, const wick_node *node,
                                wick_tensor *const *targets, wick_error *run_error);

// Whether a node's op `widens`, and has an argument that it cannot run on.
bool wick_node_needs_widening(const wick_graph *graph, const wick_node *node);

// Runs a node now if its arguments allow, and turns its outputs into constants. Returns whether it
// did: the node is then gone.
bool wick_graph_fold(wick_graph *graph, wick_node *node);

#endif
