// Loops that need a whole row of floats. An output may be the input.
#ifndef WICK_KERNELS_VECTOR_ROWS_H
#define WICK_KERNELS_VECTOR_ROWS_H

#include "base/cpu.h"

// A row with a NaN or +inf in it, or with nothing but -inf, gives NaN throughout.
typedef void wick_f32_softmax_fn(int64_t count, const float *x, float *y);
extern wick_f32_softmax_fn *const wick_f32_softmax[WICK_ISA_COUNT];
extern wick_f32_softmax_fn *const wick_f32_log_softmax[WICK_ISA_COUNT];

typedef struct wick_norm_row {
  int64_t count;
  const float *weight, *bias;  // either may be NULL
  float epsilon;
  bool is_rms;                    // the mean is taken to be 0
  float mean, inverse_deviation;  // results
} wick_norm_row;

typedef void wick_f32_layer_norm_fn(wick_norm_row *row, const float *x, float *y);
extern wick_f32_layer_norm_fn *const wick_f32_layer_norm[WICK_ISA_COUNT];

// y = x * cos + cat(-x[half:], x[:half]) * sin, where y is not x.
typedef void wick_f32_rotate_fn(int64_t half, const float *x, const float *cosines,
                                const float *sines, float *y);
extern wick_f32_rotate_fn *const wick_f32_rotate[WICK_ISA_COUNT];

// Each pair (a, b) of x becomes (a * cos - b * sin, a * sin + b * cos) in y, which is not x.
extern wick_f32_rotate_fn *const wick_f32_rotate_pairs[WICK_ISA_COUNT];

#endif
