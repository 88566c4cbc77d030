#include <float.h>

#include "backends/cpu/kernels/planar.h"
#include "support/kernel.h"

enum { DEEPEST = 1600, REACH = 50 };

static void check_planes(const wick_planar_kernel *kernel, int64_t outputs, int64_t depth) {
  int64_t offsets[DEEPEST], pixels = kernel->tile_pixels * random_between(1, 2);
  for (int64_t k = 0; k < depth; k++) offsets[k] = k == 0 ? REACH : random_between(0, REACH);
  float *x = floats_new(pixels + REACH), *weights = floats_new(depth * outputs),
        *bias = floats_new(outputs), *y = floats_new(outputs * pixels);
  if (depth < 10) floats_spoil(x, pixels + REACH);
  kernel->run(&(wick_planar){pixels, outputs, depth, x, offsets, weights, bias, y, pixels, -3, 5});
  for (int64_t i = 0; i < outputs * pixels; i++) {
    double sum = bias[i / pixels], terms = fabs(sum);
    for (int64_t k = 0; k < depth; k++) {
      double term = (double)weights[k * outputs + i / pixels] * x[offsets[k] + i % pixels];
      sum += term;
      terms += isfinite(term) ? fabs(term) : 0;
    }
    assert_close(y[i], clamped(sum, -3, 5), 16 * FLT_EPSILON * terms);
  }
  floats_free(x, pixels + REACH);
  floats_free(weights, depth * outputs);
  floats_free(bias, outputs);
  floats_free(y, outputs * pixels);
}

TEST(convolves_with_every_tile) {
  const wick_planar_kernel *kernel = wick_f32_planar[isa_or_skip(state)];
  for (int64_t outputs = 1; outputs <= 13; outputs++) {
    check_planes(kernel, outputs, random_between(1, 9));
    check_planes(kernel, outputs, random_between(700, DEEPEST));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(convolves_with_every_tile)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
