// One output row of a depthwise convolution over channels-last data.
#ifndef WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_H
#define WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_H

#include "base/cpu.h"

#define WICK_DEPTHWISE_MAX_HEIGHT 64

// Weights and biases are padded with zeros to a multiple of this many channels.
#define WICK_DEPTHWISE_CHANNEL_TILE 16

typedef struct wick_depthwise {
  // The input rows under the filter. The caller leaves out those in the padding, and starts
  // `weights` at the filter row that meets the first.
  const float *rows[WICK_DEPTHWISE_MAX_HEIGHT];
  int64_t row_count;
  int64_t input_width, input_stride;  // strides are from pixel to pixel
  int64_t channels;
  // Each output reads this many adjacent channels: 1 (or 0), or what wick_depthwise_has_groups
  // allows.
  int64_t group_size;
  int64_t filter_width, step, dilation, pad_left;
  const float *weights;  // [filter row][member of the group][filter column][weight_stride]
  int64_t weight_stride;
  const float *bias;
  float *output;
  int64_t output_width, output_stride;
  float min, max;
} wick_depthwise;

typedef void wick_f32_depthwise_fn(const wick_depthwise *row);
extern wick_f32_depthwise_fn *const wick_f32_depthwise[WICK_ISA_COUNT];

// Whether the kernel takes groups of this size, which must lie within a vector.
bool wick_depthwise_has_groups(wick_isa isa, int64_t group_size, int64_t filter_width, int64_t step,
                               int64_t dilation);

#endif
