// From sums, floats or quantized values to floats or quantized values.
//
// A quantized value is stored with its zero point added. All integer operators round here, and
// a node's rule lies in the numbers that it brings. Each operation is a float32 one of its own, and
// ties go to the even quantized value, so every instruction set gives the same bytes.
#ifndef WICK_KERNELS_Q8_REQUANTIZE_H
#define WICK_KERNELS_Q8_REQUANTIZE_H

#include "base/cpu.h"

// A matrix of float32, int16, uint8 or int8; a source may also be int32.
typedef struct wick_q8 {
  void *data;
  int64_t stride;  // from row to row, in elements
  wick_dtype dtype;
  int32_t zero;  // only for 8 and 16 bits
} wick_q8;

// When it `rounds`, a second quantized tensor may be added:
//   v = round(clamp(x * scale + bias, min, max))
//   y = round(clamp(v * own_factor + addend * addend_factor, sum_min, sum_max))
// With a `sum_shift`, both factors are whole multiples of 2^-sum_shift, 2^21 of them at most. That
// sum is then exact, in int32, and its ties go up, as in XNNPACK:
//   y = clamp((v * own_multiple + addend * addend_multiple + 2^(sum_shift-1)) >> sum_shift, ...)
// If it also `multiplies`, that tensor is a factor, and all three have one dtype:
//   y = round(clamp(x * addend * scale + bias, min, max))
// Otherwise, and then only to float32:
//   y = clamp(x * scale + bias + addend, min, max)
// A NaN passes to float32, and otherwise becomes `min`.
typedef struct wick_requantize {
  int64_t rows, columns;
  wick_q8 x, y;
  wick_q8 addend;                // no data, or of y's dtype; it may be y itself
  const float *scales, *biases;  // for each column, padded to 16; NULL means `scale` and `bias`
  float scale, bias, min, max;
  bool rounds, multiplies;
  float own_factor, addend_factor, sum_min, sum_max;
  int32_t sum_shift;  // 0, or up to 30
} wick_requantize;

typedef void wick_requantize_fn(const wick_requantize *job);
extern wick_requantize_fn *const wick_requantize_rows[WICK_ISA_COUNT];

#endif
