// Several output lines of a depthwise convolution with a 3x3 or 5x5 filter and a step of 1 or 2,
// over channels-last data. The filter stays in registers and sweeps along the lines, a vector of
// channels at a time.
#ifndef WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_SQUARE_H
#define WICK_BACKENDS_CPU_KERNELS_DEPTHWISE_SQUARE_H

#include "backends/cpu/kernels/depthwise.h"

// The kernel is fastest on a multiple of this many lines. No result depends on their count.
#define WICK_DEPTHWISE_SWEEP_LINES 2

typedef struct wick_square_depthwise {
  wick_depthwise row;  // the first line, without `rows`; its filter's width and step hold down too
  const float *const *inputs;  // each line under the filter, in order; NULL in the padding
  int64_t lines, output_line_stride;
  bool accumulates;  // the output holds partial sums, which take the bias's place
} wick_square_depthwise;

typedef struct wick_square_depthwise_kernel {
  void (*run)(const wick_square_depthwise *job);  // NULL where depthwise.h is as fast
} wick_square_depthwise_kernel;

extern const wick_square_depthwise_kernel *const wick_f32_square_depthwise[WICK_ISA_COUNT];

#endif
