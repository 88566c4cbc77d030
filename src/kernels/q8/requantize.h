// Requantization: from int32 sums, floats or quantized values to floats or quantized values.
//
// Every integer operator rounds here. Its parameters decide whose result it gives: PyTorch's,
// XNNPACK's or Cadence's. rounding.h has the scalar form, which the vector forms match to the bit.
#ifndef WICK_KERNELS_Q8_REQUANTIZE_H
#define WICK_KERNELS_Q8_REQUANTIZE_H

#include "base/cpu.h"
#include "kernels/q8/rounding.h"

// The parameters, as a kernel's job and a node's attributes hold them. In the formulas and in the
// bounds, x, addend and y are centered: an 8- or 16-bit element less its zero point.
//   v = round(clamp(x * scale + bias, min, max))
// That is y, unless a second quantized tensor is added:
//   y = round(clamp(v * own_factor + addend * addend_factor, sum_min, sum_max))
// With a `sum_shift`, both factors are whole multiples of 2^-sum_shift, 2^21 of them at most. That
// sum is then exact, in int32, and its ties go up, as in XNNPACK.
typedef struct wick_requantization {
  int32_t x_zero, y_zero;  // zero points; that of a float32 or int32 matrix is ignored
  float scale, bias, min, max;
  int32_t addend_zero;
  float own_factor, addend_factor, sum_min, sum_max;
  int32_t sum_shift;  // 0, or up to 30
} wick_requantization;

// A matrix of float32, int16, uint8 or int8; a source may also be int32.
typedef struct wick_typed_matrix {
  void *data;
  int64_t stride;  // from row to row, in elements
  wick_dtype dtype;
} wick_typed_matrix;

// A job that `rounds` follows the formulas above. If it also `multiplies`, the addend is a factor,
// and all three matrices have one dtype:
//   y = round(clamp(x * addend * scale + bias, min, max))
// A job that does not round writes float32:
//   y = clamp(x * scale + bias + addend, min, max)
// A NaN passes through that, and becomes `min` where a job rounds.
typedef struct wick_requantize {
  int64_t rows, columns;
  wick_typed_matrix x, y;
  wick_typed_matrix addend;      // no data, or of y's dtype; it may be y itself
  const float *scales, *biases;  // for each column, padded to 16; NULL means `scale` and `bias`
  wick_requantization params;
  bool rounds, multiplies;
} wick_requantize;

typedef void wick_requantize_fn(const wick_requantize *job);
extern wick_requantize_fn *const wick_requantize_rows[WICK_ISA_COUNT];

#endif
