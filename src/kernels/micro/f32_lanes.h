// Four floats: a Helium vector, or four registers of a scalar unit.
#ifndef WICK_KERNELS_MICRO_F32_LANES_H
#define WICK_KERNELS_MICRO_F32_LANES_H

#include "kernels/micro/layers.h"

#if WICK_HAS_HELIUM_FLOAT
typedef float32x4_t f32_lanes;

MICRO_INLINE f32_lanes f32_zeros(void) { return vdupq_n_f32(0); }
MICRO_INLINE f32_lanes f32_load(const float *x) { return vldrwq_f32(x); }
MICRO_INLINE f32_lanes f32_add_product(f32_lanes sum, f32_lanes a, f32_lanes b) {
  return vfmaq_f32(sum, a, b);
}
MICRO_INLINE f32_lanes f32_add_scaled(f32_lanes sum, f32_lanes a, float factor) {
  return vfmaq_n_f32(sum, a, factor);
}

// Adds four biases, and stores at most `count`, which is above 0. A NaN passes the range, which is
// a least and a greatest.
MICRO_INLINE void f32_epilogue(float *y, f32_lanes x, const float *biases, const float *range,
                               int32_t count) {
  x = vaddq_f32(x, f32_load(biases));
  float32x4_t min = vdupq_n_f32(range[0]), max = vdupq_n_f32(range[1]);
  x = vpselq_f32(min, x, vcmpgtq_f32(min, x));  // Helium's "less than" is true for a NaN
  x = vpselq_f32(max, x, vcmpgtq_f32(x, max));
  vstrwq_p_f32(y, x, vctp32q((uint32_t)count));
}
#else
typedef struct f32_lanes {
  float a, b, c, d;
} f32_lanes;

MICRO_INLINE float f32_fused(float sum, float a, float b) {
#if defined(__GNUC__) && defined(__ARM_FEATURE_FMA)
  return __builtin_fmaf(a, b, sum);
#else
  return sum + a * b;
#endif
}

MICRO_INLINE f32_lanes f32_zeros(void) { return (f32_lanes){0, 0, 0, 0}; }
MICRO_INLINE f32_lanes f32_load(const float *x) { return (f32_lanes){x[0], x[1], x[2], x[3]}; }
MICRO_INLINE f32_lanes f32_add_product(f32_lanes sum, f32_lanes x, f32_lanes y) {
  return (f32_lanes){f32_fused(sum.a, x.a, y.a), f32_fused(sum.b, x.b, y.b),
                     f32_fused(sum.c, x.c, y.c), f32_fused(sum.d, x.d, y.d)};
}
MICRO_INLINE f32_lanes f32_add_scaled(f32_lanes sum, f32_lanes x, float factor) {
  return f32_add_product(sum, x, (f32_lanes){factor, factor, factor, factor});
}

static inline void f32_epilogue(float *y, f32_lanes x, const float *biases, const float *range,
                                int32_t count) {
  const float lanes[4] = {x.a + biases[0], x.b + biases[1], x.c + biases[2], x.d + biases[3]};
  const float min = range[0], max = range[1];
  for (int32_t i = 0; i < micro_min(count, 4); i++)
    y[i] = lanes[i] < min ? min : lanes[i] > max ? max : lanes[i];
}
#endif

#endif
