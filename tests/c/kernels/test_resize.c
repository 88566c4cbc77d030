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
    wick_f32_blend[isa](count, a, b, 0.3f, y);
    for (int64_t i = 0; i < count; i++) check_blend(y[i], a[i], b[i], 0.3f);
    floats_free(a, count);
    floats_free(b, count);
    floats_free(y, count);
  }
}

TEST(resamples_every_count_of_channels) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t channels = 1; channels <= LONGEST_ROW; channels++) {
    wick_neighbours neighbours[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++)
      neighbours[i] =
          (wick_neighbours){i % PIXELS * channels, (i + 1) % PIXELS * channels, i / 8.0};
    float *x = floats_new(PIXELS * channels), *y = floats_new(OUTPUTS * channels);
    wick_f32_resample[isa](neighbours, OUTPUTS, channels, x, y);
    for (int64_t i = 0; i < OUTPUTS * channels; i++) {
      const wick_neighbours *pair = &neighbours[i / channels];
      check_blend(y[i], x[pair->first + i % channels], x[pair->second + i % channels],
                  pair->weight);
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
