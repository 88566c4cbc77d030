// Products whose weight is a dequantized constant become the blockwise layers of ops/fused/layer.h.
// Where their input was quantized and dequantized while running, they multiply integers.
#ifndef WICK_TRANSFORMS_QUANTIZE_BLOCKWISE_H
#define WICK_TRANSFORMS_QUANTIZE_BLOCKWISE_H

#include "transforms/recognize/layers.h"

// Which argument of a node that quantizes or dequantizes is its scales. The zero points follow.
int wick_scale_arg(const wick_node *node);

// Whether a list of a block's sizes gives the same numbers in every run, whatever the tensor's
// shape.
bool wick_names_its_sizes(const wick_graph *graph, const wick_ir_value *block);

// Whether a value is such a weight, or a view of one.
bool wick_is_blockwise_weight(const wick_graph *graph, wick_ir_value *value);

// These turn a float layer with such a weight into a blockwise one, and return whether they could.
// A linear layer's outputs lie along `output_dim`, one of the weight's last two dimensions.
bool wick_make_blockwise_linear(wick_graph *graph, int output_dim, wick_layer_parts *layer);
bool wick_make_blockwise_conv(wick_graph *graph, wick_layer_parts *layer);

#endif
