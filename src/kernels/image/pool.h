// Pooling of windows over many channels.
#ifndef WICK_KERNELS_IMAGE_POOL_H
#define WICK_KERNELS_IMAGE_POOL_H

#include "base/cpu.h"
#include "base/dtype.h"

typedef struct wick_pool_window {
  int64_t channels;
  int64_t rows, row_stride, columns, column_stride;  // of the taps that lie inside the input
  int64_t further_planes, plane_stride;              // in three dimensions
  bool is_max;                                       // NaN if any tap is
  float divisor;                                     // of the sum, when not is_max
  wick_dtype dtype;  // of a float input: a half type, or else it is float32
} wick_pool_window;

typedef struct wick_pool_steps {
  int64_t window, channel;
} wick_pool_steps;

// A row of windows that are alike. Channels that are not adjacent lie within INT32_MAX elements.
// Those of halves are adjacent, and have no indices.
typedef struct wick_pool_row {
  int64_t windows;
  wick_pool_steps x, y;
  bool writes_halves;  // of the input's dtype
  // NULL, or laid out as y is, for the index of each maximum. That of the first tap is
  // `first_index`. A tap's index is less than 2^24 beyond that of the first in its window.
  int64_t *indices, first_index;
  wick_pool_steps index;
  int64_t tap_steps[3];  // of the index, from plane to plane, row to row and column to column
} wick_pool_row;

typedef void wick_f32_pool_row_fn(const wick_pool_window *window, const wick_pool_row *row,
                                  const void *x, void *y);
extern wick_f32_pool_row_fn *const wick_f32_pool_row[WICK_ISA_COUNT];

// One window over adjacent channels.
typedef void wick_f32_pool_fn(const wick_pool_window *window, const void *x, float *y);
extern wick_f32_pool_fn *const wick_f32_pool[WICK_ISA_COUNT];

#endif
