#include "kernels/gemm/int16.h"

#if WICK_X86
#include "base/minifloat.h"
#include "kernels/gemm/f32.h"

// Their product is below 2^31, even with what rounding adds to the deepest.
#define ROW_LENGTH 32000.0f
#define COLUMN_LENGTH 65000.0f

#define WICK_KERNEL_FILE "kernels/gemm/int16.inc"
#include "kernels/simd/each_isa.h"

#undef ROW_LENGTH
#undef COLUMN_LENGTH
#endif

const wick_int16_rounding *wick_int16_rounding_for(wick_isa isa) {
#if WICK_X86
  if (isa == WICK_ISA_AVX2) return &int16_rounding_avx2;
  if (isa == WICK_ISA_AVX512) return &int16_rounding_avx512;
#endif
  (void)isa;
  return NULL;
}

const wick_int8_kernel *wick_int16_gemm_for(wick_isa isa, wick_dot dot) {
#if WICK_X86
  if (dot == WICK_DOT_AVXVNNI) dot = WICK_DOT_AVX2;
#endif
  return wick_int16_rounding_for(isa) ? wick_int16_kernel(dot) : NULL;
}
