// The depthwise layer of a block: a filter for each channel, or for each small group of channels.
// It may be transposed, and several filters may read one channel.
//
// Its packed weights are a row of biases, and a row for each tap and each member of a group, all
// float32 and padded to the kernel's tile of channels.
//
// An integer filter runs on the same kernel, since float32 holds its sums exactly. Its first row is
// the sums' starts, and its scales and biases follow as two more rows. Of a start that is too large
// for that, the bulk waits in another row to be added last. A last row says whether any does.
#ifndef WICK_BACKENDS_CPU_LAYERS_DEPTHWISE_H
#define WICK_BACKENDS_CPU_LAYERS_DEPTHWISE_H

#include "backends/cpu/kernels/depthwise.h"
#include "ops/fused/layer.h"

// Whether a convolution can be such a layer.
bool wick_depthwise_suits(const wick_layer *layer);

// Whether such a layer runs on the kernel for square filters, a plane of the filter at a time.
bool wick_depthwise_is_square(const wick_layer *layer);

// In floats.
int64_t wick_depthwise_packed_size(const wick_layer *layer);
void wick_depthwise_pack(const wick_layer *layer, float *packed);

// How many filters read each channel. The kernel needs the channels repeated that often.
static inline int64_t wick_depthwise_multiplier(const wick_layer *layer) {
  return layer->weight->sizes[0] / (layer->groups * layer->weight->sizes[1]);
}

// Describes a row for `channels` channels from `first`, but for its inputs and its output.
wick_depthwise wick_depthwise_begin(const wick_layer *layer, const float *packed,
                                    const wick_axis *x, int64_t first, int64_t channels);

// The weights' offset for a row of the filter, counted over its depth and its height.
static inline int64_t wick_depthwise_offset(const wick_depthwise *row, int64_t filter_row) {
  return filter_row * row->group_size * row->filter_width * row->weight_stride;
}

// Runs it. Its first output is that at `column` along x, and its rows begin at `input_column`.
void wick_depthwise_run(const wick_layer *layer, const wick_axis *x, int64_t column,
                        int64_t input_column, wick_depthwise *row);

// Whether the kernel's sums must pass through scratch, to be requantized or to become halves.
static inline bool wick_depthwise_converts(const wick_layer *layer) {
  return layer->is_integer || layer->params->types.output != WICK_FLOAT32;
}

// Converts the sums from that row to `y`, unless they lie there already, and applies the
// activation's function.
void wick_depthwise_finish(const wick_layer *layer, const wick_depthwise *row, int64_t first,
                           void *y, int64_t y_stride);

#endif
