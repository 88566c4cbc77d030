#include "kernels/micro/int_elements.h"
#include "kernels/q8/rounding.h"

MICRO_INLINE int32_t quantize_round(const wick_q8_constants *how, float x) {
#if WICK_HAS_DSP && defined(__ARM_FP) && (__ARM_FP & 4)  // an M4 rounds in one instruction
  int32_t q;
  x = int_clamp(how, x);
  __asm__("vcvtr.s32.f32 %1, %1\n vmov %0, %1" : "=r"(q), "+t"(x));
  return q;
#else
  return wick_round_within(x, (float)(how->min - how->output_zero),
                           (float)(how->max - how->output_zero));
#endif
}

WICK_MICRO void wick_int_quantize(const void *params, const wick_band *band) {
  const wick_q8_constants how = int_constants(params);
  const float *x = band->input;
  void *y = band->output;
  int32_t i = 0, count = band->row_count;
#if WICK_HAS_HELIUM_FLOAT
  float32x4_t min = vdupq_n_f32((float)(how.min - how.output_zero));
  float32x4_t max = vdupq_n_f32((float)(how.max - how.output_zero));
  for (; !how.is_int16 && i + 4 <= count; i += 4) {
    float32x4_t q = vminnmq_f32(vmaxnmq_f32(vmulq_n_f32(vldrwq_f32(x + i), how.scale), min), max);
    vstrbq_s32((int8_t *)y + i, vaddq_n_s32(vcvtnq_s32_f32(q), how.output_zero));
  }
#endif
  for (; i < count; i++) int_store(&how, y, i, quantize_round(&how, x[i] * how.scale));
}
