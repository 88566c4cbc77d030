// Some quantized operators are only names for dequantize, a float operator and quantize.
#ifndef WICK_IMPORT_EXECUTORCH_EXPAND_QUANTIZED_H
#define WICK_IMPORT_EXECUTORCH_EXPAND_QUANTIZED_H

#include "ir/graph.h"

bool wick_is_quantized_composite(const wick_op *op);

// Adds those parts for a call whose arguments have been checked, and gives their result.
wick_ir_value *wick_expand_quantized(wick_graph *graph, const wick_op *op,
                                     wick_ir_value *const *args);

#endif
