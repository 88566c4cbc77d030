// Element-wise kernels, and softmax.
#include <math.h>
#include <string.h>

#include "kernels/micro/table.h"

static void run_elements(const wick_micro_spec *spec, wick_micro_target target, int32_t count,
                         const void *input, const void *other, void *output) {
  micro_ready ready = micro_prepare(spec, target);
  wick_band band = {.input = input, .other = other, .output = output, .row_count = count};
  ready.kernel(&ready.choice.layer, &band);
}

static wick_fixed_factor draw_factor(int32_t least_shift, int32_t greatest_shift) {
  return (wick_fixed_factor){micro_one_in(2) ? 1 << 30 : micro_between(1 << 30, INT32_MAX),
                             micro_between(least_shift, greatest_shift)};
}

static int32_t wanted_pair(const wick_micro_spec *spec, int32_t a, int32_t b) {
  a -= spec->input_zero;
  b -= spec->other_zero;
  if (spec->job == WICK_MICRO_MULTIPLY) return micro_wanted_q8(a * b, spec->factor, spec);
  if (spec->job == WICK_MICRO_DIVIDE) {
    int32_t q = b ? (int32_t)roundf((float)a / (float)b * spec->scale) : 0;
    return micro_clamp(q + spec->output_zero, spec->min, spec->max);
  }
  int32_t sum = micro_wanted_scale(a * (1 << 20), spec->input_factor) +
                micro_wanted_scale(b * (1 << 20), spec->other_factor);
  return micro_wanted_q8(sum, spec->factor, spec);
}

int pairs_are_exact(wick_micro_target target) {
  wick_micro_spec spec = {.job = (wick_micro_job)micro_between(WICK_MICRO_ADD, WICK_MICRO_DIVIDE),
                          .input_factor = draw_factor(-2, micro_one_in(8)),
                          .other_factor = draw_factor(-2, 0),
                          .scale = (float)micro_between(1, 99) / 2};
  spec.factor = spec.job == WICK_MICRO_ADD ? draw_factor(-24, -18) : draw_factor(-8, 1);
  micro_draw_q8(&spec);
  int32_t count = micro_between(1, 300);
  const int8_t *a = micro_new((size_t)count, 1), *b = micro_new((size_t)count, 1);
  int8_t *y = memcpy(micro_new((size_t)count, 1), a, (size_t)count);
  run_elements(&spec, target, count, micro_one_in(2) ? y : a, b, y);
  for (int32_t i = 0; i < count; i++) MICRO_CHECK(y[i] == wanted_pair(&spec, a[i], b[i]));
  return 0;
}

int conversions_are_exact(wick_micro_target target) {
  int32_t count = micro_between(4, 70);
  wick_micro_spec spec = {.job = WICK_MICRO_QUANTIZE, .scale = 0.5f, .is_int16 = micro_one_in(3)};
  micro_draw_q8(&spec);
  if (spec.is_int16) spec.min = -400, spec.max = INT16_MAX;
  float *x = micro_new((size_t)count * 4, 4), *back = micro_new((size_t)count * 4, 4);
  void *quantized = micro_new((size_t)count << spec.is_int16, 2);
  for (int32_t i = 0; i < count; i++) x[i] = (float)micro_between(-2000, 2000) / 2;
  x[0] = INFINITY, x[1] = -1e30f, x[count - 1] = x[2] = NAN;
  run_elements(&spec, target, count, x, NULL, quantized);
  spec.job = WICK_MICRO_DEQUANTIZE;
  run_elements(&spec, target, count, quantized, NULL, back);
  for (int32_t i = 0; i < count; i++) {
    float q = rintf(x[i] / 2) + (float)spec.output_zero;
    q = fminf(fmaxf(q, (float)spec.min), (float)spec.max);  // fmaxf drops a NaN
    MICRO_CHECK(back[i] == (q - (float)spec.input_zero) / 2);
  }
  const int8_t *table = micro_new(256, 1), *entries = micro_new((size_t)count, 1);
  int8_t *found = micro_new((size_t)count, 1);
  run_elements(&(wick_micro_spec){.job = WICK_MICRO_LOOKUP, .weights = table}, target, count,
               entries, NULL, found);
  for (int32_t i = 0; i < count; i++) MICRO_CHECK(found[i] == table[entries[i] + 128]);
  return 0;
}

// Its fixed-point steps are off by a few thousandths of a quantized value.
int softmax_is_close(wick_micro_target target) {
  int32_t rows = micro_between(1, 3), count = micro_between(1, micro_one_in(4) ? 5000 : 40);
  wick_micro_spec spec = {
      .job = WICK_MICRO_SOFTMAX,
      .window = {(uint16_t)rows, 1, (uint16_t)count, 1, (uint16_t)count, 1, 1, 1, 1, 1, 1, 0, 0, 1},
      .factor = draw_factor(16, 26)};
  spec.least_difference = -((31 << 26) >> spec.factor.shift);
  float scale = ldexpf((float)spec.factor.multiplier, spec.factor.shift - 31 - 26);
  const int8_t *x = micro_new((size_t)rows * (size_t)count, 1);
  int8_t *y = micro_new((size_t)rows * (size_t)count, 1);
  micro_ready ready = micro_prepare(&spec, target);
  micro_run_bands(&ready, rows, 1, x, NULL, y);
  for (; rows > 0; rows--, x += count, y += count) {
    int32_t largest = INT8_MIN;
    float sum = 0;
    for (int32_t i = 0; i < count; i++) largest = micro_max(largest, x[i]);
    for (int32_t i = 0; i < count; i++) sum += expf((float)(x[i] - largest) * scale);
    for (int32_t i = 0; i < count; i++) {
      float q = fminf(expf((float)(x[i] - largest) * scale) / sum * 256 - 128, 127);
      MICRO_CHECK(fabsf((float)y[i] - q) <= 0.51f);
    }
  }
  return 0;
}
