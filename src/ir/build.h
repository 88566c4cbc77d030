// Shorthand for adding operators to a graph.
#ifndef WICK_IR_BUILD_H
#define WICK_IR_BUILD_H

#include "ir/fold.h"

// Adds a call and gives its outputs. An op that widens gets casts on both sides, and a user's op
// gets further outputs for its copies.
bool wick_graph_call(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                     size_t arg_count, const wick_dtype *dtypes, size_t out_count,
                     wick_ir_value **outs);

// The same for one output, declared with the first argument's dtype.
wick_ir_value *wick_graph_add(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                              size_t arg_count);

#define WICK_ADD(graph, op, ...)                              \
  wick_graph_add(graph, op, (wick_ir_value *[]){__VA_ARGS__}, \
                 WICK_COUNT(((wick_ir_value *[]){__VA_ARGS__})))

#define WICK_INTS(graph, ...)                            \
  wick_graph_ints(graph, (const int64_t[]){__VA_ARGS__}, \
                  WICK_COUNT(((const int64_t[]){__VA_ARGS__})))

// A float32 constant of this rank, for the caller to fill. All its sizes but the first are 1.
wick_ir_value *wick_graph_vector(wick_graph *graph, int64_t length, int rank);

// These add nothing where nothing would change.
wick_ir_value *wick_graph_cast(wick_graph *graph, wick_ir_value *value, wick_dtype dtype);
wick_ir_value *wick_graph_permute(wick_graph *graph, wick_ir_value *value, const int *order);
wick_ir_value *wick_graph_unpermute(wick_graph *graph, wick_ir_value *value,
                                    const int *order);  // its inverse
wick_ir_value *wick_graph_reshape(wick_graph *graph, wick_ir_value *value, const wick_tensor *like);

#endif
