#include "kernels/vector/fft.h"

#define REAL float
#define WICK_KERNEL_FILE "kernels/vector/fft.inc"
#include "kernels/simd/each_isa.h"
#undef REAL

// The same source serves doubles, as one more instruction set with vectors of one lane.
#define REAL double
#define WICK_ISA f64
#define WICK_LANES_f64 1
typedef double vf;
WICK_INLINE vf vf_set(double x) { return x; }
WICK_INLINE vf vf_load(const double *p) { return *p; }
WICK_INLINE void vf_store(double *p, vf x) { *p = x; }
WICK_INLINE vf vf_load_part(const double *p, int64_t count) { return count ? *p : 0; }
WICK_INLINE void vf_store_part(double *p, vf x, int64_t count) {
  if (count) *p = x;
}
WICK_INLINE vf vf_add(vf a, vf b) { return a + b; }
WICK_INLINE vf vf_sub(vf a, vf b) { return a - b; }
WICK_INLINE vf vf_mul(vf a, vf b) { return a * b; }
WICK_INLINE vf vf_fma(vf a, vf b, vf c) { return a * b + c; }
#include "kernels/vector/fft.inc"
#undef WICK_ISA
#undef REAL

const wick_fft_kernels *const wick_f32_fft[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_fft)};
const wick_fft_kernels *const wick_f64_fft = wick_fft_f64;
