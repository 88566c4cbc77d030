#include "kernels/gemm/paired.h"

#if WICK_X86
#include "base/minifloat.h"

// Scaled rows and columns have about this root mean square. It is so small that no sum of a finite
// row overflows where that of the unscaled weights would not.
#define SCALED_SIZE 0x1p-16f

// Weights within these bounds are scaled exactly, and so are rows within those of their squares.
#define LEAST_WEIGHT 0x1p-80f
#define GREATEST_WEIGHT 0x1p10f
#define LEAST_SQUARES 0x1p-80f
#define GREATEST_SQUARES 0x1p80f

#define LEAST_NORMAL_HALF 0x1p-14f

#define FAINT_WEIGHT (SCALED_SIZE / 64)

// A row's spread, the square of its 1-norm over that of its 2-norm, counts its elements that
// matter.
#define LEAST_SPREAD 12.0f
#define LEAST_SPREAD_SHARE (1.0f / 16)

// Every other pair has its second elements negated on both sides. Corrections then cancel as they
// are summed, and do not swamp the product of a row whose elements have one sign.
static const float pair_signs[16] = {1, 1, 1, 1, 1, -1, 1, 1, 1, 1, 1, 1, 1, -1, 1, 1};
static const float pair_starts[16] = {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};

// The power of two that brings a root mean square nearest to SCALED_SIZE.
static inline float scale_for_squares(float mean_square) {
  uint32_t exponent = wick_float_bits(mean_square) >> 23;
  return wick_bits_float((190 - exponent / 2) << 23) * SCALED_SIZE;
}

#define WICK_KERNEL_FILE "kernels/gemm/paired.inc"
#include "kernels/simd/each_isa.h"

#undef SCALED_SIZE
#undef LEAST_WEIGHT
#undef GREATEST_WEIGHT
#undef LEAST_SQUARES
#undef GREATEST_SQUARES
#undef LEAST_NORMAL_HALF
#undef FAINT_WEIGHT
#undef LEAST_SPREAD
#undef LEAST_SPREAD_SHARE
#endif

const wick_paired_kernel *wick_f32_paired_gemm(wick_isa isa) {
#if WICK_X86
  if (isa == WICK_ISA_AVX2) return &paired_kernel_avx2;
  if (isa == WICK_ISA_AVX512) return &paired_kernel_avx512;
#endif
  (void)isa;
  return NULL;
}
