// Products whose weight is a dequantized constant become the layers of
// backends/cpu/layers/blockwise_gemm.h. Where their input was quantized and dequantized while
// running, they multiply integers.
#ifndef WICK_TRANSFORMS_QUANTIZE_BLOCKWISE_H
#define WICK_TRANSFORMS_QUANTIZE_BLOCKWISE_H

#include "ir/graph.h"

// Which argument of a node that quantizes or dequantizes is its scales. The zero points follow.
int wick_scale_arg(const wick_node *node);

// Whether a list of a block's sizes gives the same numbers in every run, whatever the tensor's
// shape.
bool wick_names_its_sizes(const wick_graph *graph, const wick_ir_value *block);

// Whether a value is such a weight, or a view of one.
bool wick_is_blockwise_weight(const wick_graph *graph, const wick_ir_value *value);

// These take a float layer's arguments with such a weight, and give NULL if they cannot add a
// layer. A linear layer's outputs lie along `output_dim`, one of the weight's last two dimensions.
wick_ir_value *wick_add_blockwise_linear(wick_graph *graph, wick_ir_value *const *layer_args,
                                         int output_dim);
wick_ir_value *wick_add_blockwise_conv(wick_graph *graph, wick_ir_value *const *layer_args);

#endif
