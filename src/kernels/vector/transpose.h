// Transposition of a matrix.
#ifndef WICK_KERNELS_VECTOR_TRANSPOSE_H
#define WICK_KERNELS_VECTOR_TRANSPOSE_H

#include "base/cpu.h"

// y[column * y_stride + row] = x[row * x_stride + column]
typedef void wick_f32_transpose_fn(int64_t rows, int64_t columns, const float *x, int64_t x_stride,
                                   float *y, int64_t y_stride);
extern wick_f32_transpose_fn *const wick_f32_transpose[WICK_ISA_COUNT];

// The same for any elements of one or two bytes, with strides in bytes.
typedef void wick_narrow_transpose_fn(int64_t size, int64_t rows, int64_t columns, const void *x,
                                      int64_t x_stride, void *y, int64_t y_stride);
extern wick_narrow_transpose_fn *const wick_narrow_transpose[WICK_ISA_COUNT];

// y[i] = x[-i], for elements of one, two or four bytes.
typedef void wick_reverse_fn(int64_t size, int64_t count, const void *x, void *y);
extern wick_reverse_fn *const wick_reverse[WICK_ISA_COUNT];

#endif
