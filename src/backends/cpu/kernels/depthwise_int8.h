// One output row of a depthwise convolution from uint8 to uint8, for CPUs with a dot product of
// bytes. A channel's inputs in three rows are joined in a word, so one product takes three taps.
#ifndef WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_INT8_H
#define WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_INT8_H

#include "base/cpu.h"

#define WICK_DEPTHWISE_WORD_ROWS 3

typedef struct wick_int8_depthwise {
  const uint8_t *const *rows;  // three for each word; those in the padding hold the zero point
  int64_t words;
  int64_t input_width, input_stride;
  int64_t channels;            // at least the kernel's lanes
  int64_t filter_width, step;  // 3 or 5, and 1 or 2
  int64_t pad_left;
  const int32_t *weights;  // [word][filter column][weight_stride], each an int8 for each row
  int64_t weight_stride;
  const int32_t *starts;  // of the sums; they cancel the input's zero point
  const float *scales, *biases;
  uint8_t *output;
  int64_t output_width, output_stride;
  int32_t input_zero, output_zero;
  float min, max;  // the result is rounded as in kernels/q8/requantize.h
} wick_int8_depthwise;

typedef struct wick_int8_depthwise_kernel {
  void (*run)(const wick_int8_depthwise *row);  // NULL where floats are as fast
  int64_t lanes;
} wick_int8_depthwise_kernel;

extern const wick_int8_depthwise_kernel *const wick_int8_depthwise_kernels[WICK_DOT_COUNT];

#endif
