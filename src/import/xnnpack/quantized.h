// The quantized values of an XNNPACK blob, in the operators of PyTorch's converted models. The edge
// of such a value holds its integers, and nodes compute on real numbers between these functions.
#ifndef WICK_IMPORT_XNNPACK_QUANTIZED_H
#define WICK_IMPORT_XNNPACK_QUANTIZED_H

#include "import/import.h"

// A constant value, quantized or not.
wick_edge *wick_import_xnn_constant(const wick_import *import, wick_graph *graph,
                                    const wick_xnn_value *value);

// The real numbers that a value's edge stands for.
wick_edge *wick_import_dequantize(const wick_import *import, wick_graph *graph,
                                  const wick_xnn_value *value, wick_edge *edge);

// A node's result as the edge of a value, in that value's dtype. It sets the node's rounding rule.
wick_edge *wick_import_quantize(wick_graph *graph, const wick_xnn *xnn, const wick_xnn_node *node,
                                wick_edge *edge);

#endif
