// Some quantized operators are only names for dequantize, a float operator and quantize.
#ifndef WICK_IMPORT_EXECUTORCH_EXPAND_QUANTIZED_H
#define WICK_IMPORT_EXECUTORCH_EXPAND_QUANTIZED_H

#include "ir/graph.h"

bool wick_is_quantized_composite(const wick_op *op);

// Puts those parts in place of a new node of such an operator, and gives their result.
wick_ir_value *wick_expand_quantized(wick_graph *graph, wick_node *node,
                                     wick_ir_value *const *args);

#endif
