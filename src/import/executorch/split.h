// Turns an op that gives a list of tensors into one view for each.
#ifndef WICK_IMPORT_EXECUTORCH_SPLIT_H
#define WICK_IMPORT_EXECUTORCH_SPLIT_H

#include "ir/graph.h"

bool wick_is_split(const wick_op *op);

// Checks a call, and gives the number of its pieces. It adds no node.
size_t wick_split_count(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                        size_t arg_count);

// Then adds those pieces. NULL on failure.
wick_ir_value **wick_import_split(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                                  size_t arg_count, size_t count);

#endif
