#include "kernels/micro/int_elements.h"

WICK_MICRO void wick_int_dequantize(const void *params, const wick_band *band) {
  const wick_q8_constants how = int_constants(params);
  const void *x = band->input;
  float *y = band->output;
  int32_t i = 0, count = band->row_count;
#if WICK_HAS_HELIUM_FLOAT
  for (; !how.is_int16 && i + 4 <= count; i += 4) {
    int32x4_t q = vsubq_n_s32(vldrbq_s32((const int8_t *)x + i), how.input_zero);
    vstrwq_f32(y + i, vmulq_n_f32(vcvtq_f32_s32(q), how.scale));
  }
#endif
  for (; i < count; i++) y[i] = (float)(int_load(&how, x, i) - how.input_zero) * how.scale;
}
