// Adds one call of an operator that a file may name. Most become one node. Those that only stand
// for others are expanded: Cadence's, the quantized composites and llama::sdpa_with_kv_cache.
#ifndef WICK_IMPORT_EXECUTORCH_CALL_H
#define WICK_IMPORT_EXECUTORCH_CALL_H

#include "ir/graph.h"

// As wick_graph_call, but it may change `args`. `order` is the dim order in which the caller has
// the first argument, or NULL if that is no tensor. Wick chooses its own layouts, so an op that
// `reads_storage`, such as as_strided, gets that argument permuted into this order.
bool wick_import_call(wick_graph *graph, const wick_op *op, wick_ir_value **args, size_t arg_count,
                      const int *order, const wick_dtype *dtypes, size_t out_count,
                      wick_ir_value **outs);

#endif
