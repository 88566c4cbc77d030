// The overlap-add of a transposed convolution.
#ifndef WICK_BACKENDS_CPU_KERNELS_OVERLAP_ADD_H
#define WICK_BACKENDS_CPU_KERNELS_OVERLAP_ADD_H

#include "base/cpu.h"

// y += x, for matrices of float32 or of int32 that wrap. The rows of y may not overlap each other.
typedef struct wick_overlap_add {
  wick_dtype dtype;
  int64_t rows, columns;
  const void *x;
  void *y;
  int64_t x_stride, y_stride;
} wick_overlap_add;

typedef void wick_overlap_add_fn(const wick_overlap_add *job);
extern wick_overlap_add_fn *const wick_overlap_add_rows[WICK_ISA_COUNT];

#endif
