// Pooling of one window over adjacent channels.
#ifndef WICK_KERNELS_IMAGE_POOL_H
#define WICK_KERNELS_IMAGE_POOL_H

#include "base/cpu.h"

typedef struct wick_pool_window {
  int64_t channels;
  int64_t rows, row_stride, columns, column_stride;  // of the taps that lie inside the input
  int64_t further_planes, plane_stride;              // in three dimensions
  bool is_max;                                       // NaN if any tap is
  float divisor;                                     // of the sum, when not is_max
} wick_pool_window;

typedef void wick_f32_pool_fn(const wick_pool_window *window, const float *x, float *y);
extern wick_f32_pool_fn *const wick_f32_pool[WICK_ISA_COUNT];

#endif
