// One output row of a depthwise convolution over channels-last data.
#ifndef WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_H
#define WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_H

#include "base/cpu.h"

#define WICK_DEPTHWISE_MAX_ROWS 128

// Weights and biases are padded to a multiple of this many channels, by repeating the channels.
#define WICK_DEPTHWISE_CHANNEL_TILE 16

// Moving on by this many outputs, or by this many taps, reaches the same input. In a transposed
// convolution they are inputs that reach the same output.
typedef struct wick_filter_gaps {
  int64_t outputs, taps;
} wick_filter_gaps;

static inline wick_filter_gaps wick_gaps_of(int64_t step, int64_t dilation) {
  int64_t common = step;
  for (int64_t other = dilation, rest = 0; other != 0; common = other, other = rest)
    rest = common % other;
  return (wick_filter_gaps){dilation / common, step / common};
}

// A row of the input, and where the filter row that meets it starts among the weights.
typedef struct wick_filter_row {
  const float *input;
  int64_t weight_offset;
} wick_filter_row;

typedef struct wick_depthwise {
  const wick_filter_row *rows;  // the caller leaves out those in the padding
  int64_t row_count;
  int64_t input_width, input_stride;  // strides are from pixel to pixel
  int64_t channels;
  // Each output reads this many adjacent channels: 1 (or 0), or what wick_depthwise_has_groups
  // allows.
  int64_t group_size;
  int64_t filter_width, step, dilation;
  int64_t pad_left;      // negative if the first output's window starts within the row
  const float *weights;  // a filter row is [member of the group][filter column][weight_stride]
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
