// Portable C: a vector of one lane. names.h says what each function does.
#ifndef WICK_KERNELS_SIMD_SCALAR_H
#define WICK_KERNELS_SIMD_SCALAR_H

#include "base/minifloat.h"

#define WICK_LANES_scalar 1
#define WICK_REGISTERS_scalar 16
#define WICK_HAS_FMA_scalar 0
typedef float vf;

WICK_INLINE vf vf_set(float x) { return x; }
WICK_INLINE vf vf_load(const float *p) { return *p; }
WICK_INLINE void vf_store(float *p, vf x) { *p = x; }
WICK_INLINE vf vf_load_part(const float *p, int64_t count) { return count ? *p : 0; }
WICK_INLINE void vf_store_part(float *p, vf x, int64_t count) {
  if (count) *p = x;
}
WICK_INLINE vf vf_load_at(const float *p, const int32_t *offsets) {
  return *offsets < 0 ? 0 : p[*offsets];
}
WICK_INLINE vf vf_first(int64_t count, vf a, vf b) { return count ? a : b; }
WICK_INLINE vf vf_add(vf a, vf b) { return a + b; }
WICK_INLINE vf vf_sub(vf a, vf b) { return a - b; }
WICK_INLINE vf vf_mul(vf a, vf b) { return a * b; }
WICK_INLINE vf vf_div(vf a, vf b) { return a / b; }
WICK_INLINE vf vf_fma(vf a, vf b, vf c) { return a * b + c; }
WICK_INLINE vf vf_min(vf a, vf b) { return a < b ? a : b; }
WICK_INLINE vf vf_max(vf a, vf b) { return a > b ? a : b; }
WICK_INLINE vf vf_max_or_nan(vf a, vf b) { return a > b || isnan(a) ? a : b; }
WICK_INLINE vf vf_abs(vf x) { return fabsf(x); }
WICK_INLINE vf vf_round(vf x) { return rintf(x); }
WICK_INLINE vf vf_if_less(vf a, vf b, vf x, vf y) { return a < b ? x : y; }
WICK_INLINE vf vf_scale(vf x, vf n) {
  if (isnan(n)) return n;
  return x * wick_power_of_two((int)n / 2) * wick_power_of_two((int)n - (int)n / 2);
}
WICK_INLINE vf vf_sqrt(vf x) { return sqrtf(x); }
WICK_INLINE vf vf_spread(vf x, int64_t size, int64_t member) {
  (void)size, (void)member;
  return x;
}
WICK_INLINE void vf_store_triples(float *p, vf a, vf b, vf c) {
  p[0] = a;
  p[1] = b;
  p[2] = c;
}
WICK_INLINE vf vf_exponent(vf x) { return (float)(wick_float_bits(x) >> 23 & 0xFF) - 127; }
WICK_INLINE vf vf_scale_normal(vf x, vf n) { return vf_scale(x, n); }
WICK_INLINE float vf_sum(vf x) { return x; }
WICK_INLINE float vf_largest(vf x) { return x; }
WICK_INLINE void vf_transpose(const vf *rows) { (void)rows; }

WICK_INLINE vf vf_load_half(wick_dtype dtype, const void *p) {
  uint16_t x = *(const uint16_t *)p;
  return dtype == WICK_FLOAT16 ? wick_minifloat_decode(WICK_MINI_F16, x) : wick_bfloat16_decode(x);
}
WICK_INLINE void vf_store_half(wick_dtype dtype, void *p, vf x) {
  *(uint16_t *)p = (uint16_t)(dtype == WICK_FLOAT16 ? wick_minifloat_encode(WICK_MINI_F16, x)
                                                    : wick_bfloat16_encode(x));
}
#include "kernels/simd/half_parts.inc"

WICK_INLINE vf vf_load_as(wick_dtype dtype, const void *p, int flip) {
  if (wick_is_half(dtype)) return vf_load_half(dtype, p);
  if (dtype == WICK_FLOAT32) return *(const float *)p;
  return (float)(dtype == WICK_INT32   ? *(const int32_t *)p
                 : dtype == WICK_INT16 ? *(const int16_t *)p
                                       : *(const uint8_t *)p ^ flip);
}
WICK_INLINE void vf_store_as(wick_dtype dtype, void *p, vf x, int zero, int flip) {
  if (dtype == WICK_FLOAT32) *(float *)p = x;
  if (wick_is_half(dtype)) vf_store_half(dtype, p, x);
  if (dtype == WICK_INT16) *(int16_t *)p = (int16_t)(lrintf(x) + zero);
  if (dtype == WICK_UINT8) *(uint8_t *)p = (uint8_t)((lrintf(x) + zero) ^ flip);
}
#include "kernels/simd/store_pair.inc"

WICK_INLINE vf vf_load_field(const int32_t *p, int first, int bits) {
  return (float)((int32_t)((uint32_t)*p << (32 - bits - first)) >> (32 - bits));
}

#include "kernels/simd/math.inc"

#endif
