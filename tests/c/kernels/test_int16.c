#include <stdlib.h>

#include "base/convert.h"
#include "kernels/gemm/f32.h"
#include "kernels/gemm/int16.h"
#include "support/kernel.h"

static double length_of(const float *x, int64_t count, int64_t stride) {
  double squares = 0;
  for (int64_t i = 0; i < count; i++) squares += (double)x[i * stride] * x[i * stride];
  return sqrt(squares);
}

// Writes the product of one row and a panel, whose weights are first rounded to float16 in place.
static void multiply(wick_isa isa, int64_t depth, int64_t width, const float *x, float *weights,
                     float *y) {
  const wick_int16_rounding *rounding = wick_int16_rounding_for(isa);
  int64_t even = wick_round_up(depth, 2);
  void *panel = calloc((size_t)(even * width), 2);
  int16_t *row = calloc((size_t)wick_round_up(depth, 16), 2);
  int32_t sums[WICK_GEMM_MAX_PANEL];
  float scales[WICK_GEMM_MAX_PANEL];
  wick_row halves = wick_dense_row(panel, WICK_FLOAT16),
           floats = wick_dense_row(weights, WICK_FLOAT32);
  wick_convert(halves, floats, depth * width);
  wick_convert(floats, halves, depth * width);
  for (int64_t c = 0; c < width; c++) scales[c] = 1;
  rounding->round_panel(depth, width, panel, scales);
  float factor = rounding->round_row(depth, x, row);
  wick_int8_gemm gemm = {1,           width,      row,      .depth = 2 * even, .segments = 1,
                         .passes = 1, .b = panel, .c = sums};
  wick_dot dot = WICK_DOT_COUNT - 1;
  while (!wick_dot_is_supported(dot) || wick_int8_kernels[dot]->lanes != wick_f32_gemm[isa]->lanes)
    dot--;
  wick_int16_gemm_for(isa, dot)->run(&gemm);
  rounding->scale_sums(width, sums, scales, factor, y);
  free(panel);
  free(row);
}

// The first column equals the row, which gives the largest sum that there can be.
static void check_product(wick_isa isa, int64_t depth, int64_t width, float size) {
  float *x = floats_new(depth), *weights = floats_new(depth * width), y[WICK_GEMM_MAX_PANEL];
  for (int64_t k = 0; k < depth; k++) {
    weights[k * width] = x[k];
    weights[k * width + 1] = 0;
    weights[k * width + 2] = k == 0 ? 3 : 0;
    x[k] *= size;
  }
  multiply(isa, depth, width, x, weights, y);
  for (int64_t c = 0; c < width; c++) {
    double sum = 0;
    for (int64_t k = 0; k < depth; k++) sum += (double)x[k] * weights[k * width + c];
    assert_close(y[c], sum, 6e-5 * length_of(x, depth, 1) * length_of(weights + c, depth, width));
  }
  x[depth / 2] = random_bits() % 2 ? INFINITY : NAN;
  multiply(isa, depth, width, x, weights, y);
  for (int64_t c = 0; c < width; c++) assert_true(isnan(y[c]));
  floats_free(x, depth);
  floats_free(weights, depth * width);
}

TEST(keeps_its_error_and_the_range_of_floats) {
  static const float sizes[] = {0, 1e-30f, 1e-12f, 1, 1e18f, 1e33f};
  wick_isa isa = isa_or_skip(state);
  if (!wick_int16_rounding_for(isa)) skip();
  const wick_gemm_kernel *kernel = wick_f32_gemm[isa];
  for (size_t i = 0; i < WICK_COUNT(sizes); i++) {
    for (int64_t depth = 1; depth < 20000; depth += 1 + depth / 2)
      check_product(isa, depth,
                    kernel->lanes * random_between(1, kernel->panel_width / kernel->lanes),
                    sizes[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(keeps_its_error_and_the_range_of_floats)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
