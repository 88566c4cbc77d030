// The quantized values of an XNNPACK blob, in the operators of PyTorch's converted models. The IR
// value holds the integers: each node dequantizes its inputs, and quantizes its result.
#ifndef WICK_IMPORT_XNNPACK_QUANTIZED_H
#define WICK_IMPORT_XNNPACK_QUANTIZED_H

#include "formats/xnn.h"
#include "import/import.h"

// A constant value, quantized or not.
wick_ir_value *wick_import_xnn_constant(const wick_import *import, wick_graph *graph,
                                        const wick_xnn_value *value);

// The real numbers that `ir_value` stands for, by the quantization of the blob's `value`.
wick_ir_value *wick_import_dequantize(const wick_import *import, wick_graph *graph,
                                      const wick_xnn_value *value, wick_ir_value *ir_value);

// Brings a node's result to the dtype and quantization of its output, by XNNPACK's rounding rule.
wick_ir_value *wick_import_quantize(wick_graph *graph, const wick_xnn *xnn,
                                    const wick_xnn_node *node, wick_ir_value *ir_value);

#endif
