// The ops to which the CPU lowers the layers of ops/fused/layer.h. They pack their weights at load.
#ifndef WICK_BACKENDS_CPU_LAYERS_LAYERS_H
#define WICK_BACKENDS_CPU_LAYERS_LAYERS_H

#include "ops/fused/layer.h"

// One layer, with its arguments and attributes. wick::excited_conv has one more argument.
extern const wick_op wick_op_blockwise_conv, wick_op_blockwise_linear, wick_op_clipped_conv,
    wick_op_excited_conv, wick_op_packed_conv, wick_op_packed_linear, wick_op_planar_conv,
    wick_op_transposed_conv;

#define WICK_LAYER_PACKED                                                     \
  (1u << WICK_LAYER_WEIGHT | 1u << WICK_LAYER_BIAS | 1u << WICK_LAYER_SCALE | \
   1u << WICK_LAYER_BLOCK_SCALES)
#define WICK_LAYER_FIELDS .packed_args = WICK_LAYER_PACKED, .overwrites = 1 << WICK_LAYER_RESIDUAL
#define WICK_BAND_LAYOUTS "----L"  // of a convolution that reads an input of any layout
#define WICK_SINGLE_LAYER \
  .signature = WICK_LAYER_SIGNATURE, .attribute_size = sizeof(wick_layer_params), WICK_LAYER_FIELDS

// Fused groups: linear layers of one input with an output each, and convolutions in a row.
// The banded op is the inverted residual whose first layer reads its input through a band.
extern const wick_op wick_op_banded_residual, wick_op_blockwise_linears, wick_op_inverted_residual,
    wick_op_packed_linears;

#define WICK_MOST_LAYERS 3

// Their attributes. Each layer has its own set of arguments, whose input only the first one gives.
typedef struct wick_layer_group {
  wick_layer_params layers[WICK_MOST_LAYERS];
  int32_t count;
  int32_t filter;  // which of an inverted residual's layers is the depthwise one
} wick_layer_group;

// A mask of one layer's arguments, for all of a group's.
#define WICK_EACH_LAYER(mask) ((mask) * (1u | 1u << WICK_LAYER_ARGS | 1u << 2 * WICK_LAYER_ARGS))
#define WICK_LAYER_GROUP \
  .attribute_size = sizeof(wick_layer_group), .packed_args = WICK_EACH_LAYER(WICK_LAYER_PACKED)

// Whether an inverted residual gains by taking in the layer before this depthwise one, and the one
// after it, which reads `filtered`.
bool wick_block_can_expand(const wick_layer *filter);
bool wick_block_can_project(const wick_layer *filter, bool expands, const wick_tensor *filtered);

// Whether wick::transposed_conv needs a weight whose outputs lie just inside its taps' columns.
bool wick_transposed_joins_taps(const wick_layer *layer);

// Whether a convolution can write `part`: channels-last, with its pixels evenly spaced.
bool wick_layer_writes_part(const wick_call *call, const wick_tensor *part);

// The distance between the pixels of a channels-last output, which may be part of a wider tensor.
int64_t wick_pixel_stride(const wick_tensor *t);

#endif
