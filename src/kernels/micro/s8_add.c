#include "kernels/micro/fixed_point.h"

WICK_MICRO void wick_s8_add(const void *params, const wick_band *band) {
  const wick_q8_constants how =
      *(const wick_q8_constants *)((const wick_micro_layer *)params)->constants;
  const wick_epilogue_range range = {how.output_zero, how.min, how.max};
  const int8_t *a = band->input, *b = band->other;
  int8_t *y = band->output;
  for (int32_t i = 0, count = band->row_count; i < count; i++) {
    int32_t sum = fixed_add(fixed_term(a[i] - how.input_zero, how.input_factor),
                            fixed_term(b[i] - how.other_zero, how.other_factor));
    y[i] = fixed_requantize(sum, how.factor, range);
  }
}
