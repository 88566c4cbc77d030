// The few ops that count elements as they lie in their first argument's memory, such as as_strided.
// Wick chooses its own layouts, so they get that argument permuted into the caller's dim `order`.
#ifndef WICK_IMPORT_EXECUTORCH_STORAGE_H
#define WICK_IMPORT_EXECUTORCH_STORAGE_H

#include "ir/graph.h"

bool wick_reads_storage(const wick_op *op);

// The first argument as such an op takes it, and its output as the caller expects it.
wick_ir_value *wick_storage_argument(wick_graph *graph, const wick_op *op, wick_ir_value *ir_value,
                                     const int *order);
wick_ir_value *wick_storage_result(wick_graph *graph, const wick_op *op, wick_ir_value *ir_value,
                                   const int *order);

#endif
