#include "kernels/image/resize.h"
#include "support/kernel.h"

enum { PIXELS = 5, OUTPUTS = 9 };

static void check_blend(float got, double a, double b, double weight) {
  assert_close(got, a * (1 - weight) + b * weight, sum_error(2, fabs(a) + fabs(b)));
}

TEST(blends_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t count = 0; count <= LONGEST_ROW; count++) {
    float *a = floats_new(count), *b = floats_new(count), *y = floats_new(count);
    floats_spoil(a, count);
    wick_f32_blend[isa](2, (const float *[]){a, b}, (const float[]){1 - 0.3f, 0.3f}, count, 0, y);
    for (int64_t i = 0; i < count; i++) check_blend(y[i], a[i], b[i], 0.3f);
    floats_free(a, count);
    floats_free(b, count);
    floats_free(y, count);
  }
}

TEST(resamples_every_count_of_channels) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t channels = 1; channels <= LONGEST_ROW; channels++) {
    wick_filter_taps taps[OUTPUTS];
    float weights[OUTPUTS][2];
    for (int i = 0; i < OUTPUTS; i++) {
      weights[i][1] = (float)i / 8;
      weights[i][0] = 1 - weights[i][1];
      taps[i] = (wick_filter_taps){i % (PIXELS - 1), 2, weights[i]};
    }
    float *x = floats_new(PIXELS * channels), *y = floats_new(OUTPUTS * channels);
    wick_f32_resample[isa](taps, OUTPUTS, channels, 0, x, y);
    for (int64_t i = 0; i < OUTPUTS * channels; i++) {
      const float *first = x + taps[i / channels].first * channels + i % channels;
      check_blend(y[i], first[0], first[channels], weights[i / channels][1]);
    }
    floats_free(x, PIXELS * channels);
    floats_free(y, OUTPUTS * channels);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(blends_every_tail),
                                     ON_EACH_ISA(resamples_every_count_of_channels)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
