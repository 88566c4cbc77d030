// A float GEMM by products of int16, for half precision on x86 without a bfloat16 product. Each row
// and column is scaled to a fixed Euclidean length and rounded, so no int32 sum can overflow. The
// error is about 1e-5 of the product of their lengths.
#ifndef WICK_KERNELS_GEMM_INT16_H
#define WICK_KERNELS_GEMM_INT16_H

#include "kernels/gemm/int8.h"

#define WICK_DEEPEST_INT16_GEMM (1 << 20)

typedef struct wick_int16_rounding {
  // Turns `depth` rows of a float16 panel into int8.h's words, in place, with room for an even
  // number. Multiplies `scales` by what each column's sums then need.
  void (*round_panel)(int64_t depth, int64_t width, void *panel, float *scales);
  // Writes whole vectors. Returns what the row's sums need, which is NaN if it is not finite.
  float (*round_row)(int64_t depth, const float *x, int16_t *y);
  // y = sums * scales * factor, for a row of whole vectors.
  void (*scale_sums)(int64_t width, const int32_t *sums, const float *scales, float factor,
                     float *y);
} wick_int16_rounding;

// Both are NULL for a CPU without this product. The panels are as wide as those of f32.h.
const wick_int16_rounding *wick_int16_rounding_for(wick_isa isa);
const wick_int8_kernel *wick_int16_gemm_for(wick_isa isa, wick_dot dot);

#endif
