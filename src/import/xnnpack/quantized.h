// The quantized values of an XNNPACK blob, in the operators of PyTorch's converted models. The
// value of such a value holds its integers, and nodes compute on real numbers between these
// functions.
#ifndef WICK_IMPORT_XNNPACK_QUANTIZED_H
#define WICK_IMPORT_XNNPACK_QUANTIZED_H

#include "formats/xnn.h"
#include "import/import.h"

// A constant value, quantized or not.
wick_ir_value *wick_import_xnn_constant(const wick_import *import, wick_graph *graph,
                                        const wick_xnn_value *value);

// The real numbers that a value's value stands for.
wick_ir_value *wick_import_dequantize(const wick_import *import, wick_graph *graph,
                                      const wick_xnn_value *value, wick_ir_value *ir_value);

// A node's result as the value of a value, in that value's dtype. It sets the node's rounding rule.
wick_ir_value *wick_import_quantize(wick_graph *graph, const wick_xnn *xnn,
                                    const wick_xnn_node *node, wick_ir_value *ir_value);

#endif
