#include "kernels/micro/fixed_point.h"

WICK_MICRO void wick_s8_multiply(const void *params, const wick_band *band) {
  const wick_q8_constants how =
      *(const wick_q8_constants *)((const wick_micro_layer *)params)->constants;
  const wick_epilogue_range range = {how.output_zero, how.min, how.max};
  const int8_t *a = band->input, *b = band->other;
  int8_t *y = band->output;
  int32_t i = 0, count = band->row_count;
#if WICK_HAS_HELIUM
  int32x4_t min = vdupq_n_s32(how.min), max = vdupq_n_s32(how.max);
  for (; how.factor.shift < 0 && i + 4 <= count; i += 4) {
    int32x4_t x = vmulq_s32(vsubq_n_s32(vldrbq_s32(a + i), how.input_zero),
                            vsubq_n_s32(vldrbq_s32(b + i), how.other_zero));
    x = vqrdmulhq_n_s32(x, how.factor.multiplier);
    x = vrshlq_n_s32(vaddq_s32(x, vshrq_n_s32(x, 31)), how.factor.shift);
    vstrbq_s32(y + i, vminq_s32(vmaxq_s32(vaddq_n_s32(x, how.output_zero), min), max));
  }
#endif
  for (; i < count; i++)
    y[i] = fixed_requantize((a[i] - how.input_zero) * (b[i] - how.other_zero), how.factor, range);
}
