// As ExecuTorch's kernel has it: in float32, with ties away from zero, and x / 0 is 0.
#include <math.h>

#include "kernels/micro/int_elements.h"

WICK_MICRO void wick_int_divide(const void *params, const wick_band *band) {
  const wick_q8_constants how = int_constants(params);
  for (int32_t i = 0; i < band->row_count; i++) {
    int32_t a = int_load(&how, band->input, i) - how.input_zero;
    int32_t b = int_load(&how, band->other, i) - how.other_zero;
    float quotient = b ? (float)a / (float)b : 0;
    int_store(&how, band->output, i, (int32_t)roundf(int_clamp(&how, quotient * how.scale)));
  }
}
