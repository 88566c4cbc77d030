#include "backends/cpu/kernels/winograd.h"
#include "support/kernel.h"

typedef struct problem {
  int64_t size, side, channels, padded;
  float *taps, *pixels[WICK_WINOGRAD_MAX_POINTS];
} problem;

// One input channel for each output channel, so the products are taken element by element.
static float *transformed_products(wick_isa isa, const problem *p) {
  int64_t count = p->side * p->side * p->padded, kept = WICK_WINOGRAD_KEPT_TAPS * p->padded;
  float *filters = floats_new(kept + count), *products = floats_new(count);
  memcpy(filters, p->taps, (size_t)(9 * p->padded) * sizeof(float));
  memset(products, 0, (size_t)count * sizeof(float));
  wick_f32_winograd[isa]->filters(p->size, p->padded, filters);
  for (int tap = 0; tap < 9; tap++) {
    assert_memory_equal(filters + wick_winograd_tap_place((int)p->size, tap) * p->padded,
                        p->taps + tap * p->padded, (size_t)p->padded * sizeof(float));
  }
  wick_f32_winograd[isa]->input(p->size, p->channels, (const void *const *)p->pixels, products,
                                p->padded);
  for (int64_t i = 0; i < count; i++) products[i] *= filters[kept + i];
  floats_free(filters, kept + count);
  return products;
}

static double direct_sum(const problem *p, int64_t y, int64_t x, int64_t c) {
  double sum = 0;
  for (int64_t tap = 0; tap < 9; tap++)
    sum +=
        (double)p->pixels[(y + tap / 3) * p->side + x + tap % 3][c] * p->taps[tap * p->padded + c];
  return sum;
}

static void check_tile(wick_isa isa, int64_t size, int64_t channels) {
  problem p = {
      .size = size, .side = size + 2, .channels = channels, .padded = wick_round_up(channels, 16)};
  p.taps = floats_new(9 * p.padded);
  for (int64_t i = 0; i < p.side * p.side; i++) p.pixels[i] = floats_new(channels);
  int64_t rows = random_between(1, size), columns = random_between(1, size),
          count = rows * columns * channels;
  float *products = transformed_products(isa, &p), *bias = floats_new(p.padded);
  float *output = floats_new(count), *before = floats_copy(output, count);
  wick_winograd_tile tile = {.size = size,
                             .channels = channels,
                             .products = products,
                             .point_stride = p.padded,
                             .bias = bias,
                             .residual = random_bits() % 2 ? output : NULL,
                             .output = output,
                             .rows = rows,
                             .columns = columns,
                             .row_stride = columns * channels,
                             .pixel_stride = channels,
                             .min = -1,
                             .max = 2};
  wick_f32_winograd[isa]->output(&tile);
  for (int64_t i = 0; i < count; i++) {
    int64_t c = i % channels;
    double sum = direct_sum(&p, i / channels / columns, i / channels % columns, c) + bias[c] +
                 (tile.residual ? before[i] : 0);
    assert_close(output[i], clamped(sum, -1, 2), 1e-5);
  }
  for (int64_t i = 0; i < p.side * p.side; i++) floats_free(p.pixels[i], channels);
  floats_free(p.taps, 9 * p.padded);
  floats_free(products, p.side * p.side * p.padded);
  floats_free(bias, p.padded);
  floats_free(output, count);
  floats_free(before, count);
}

TEST(equals_the_direct_sum_for_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t channels = 1; channels <= LONGEST_ROW; channels++) {
    for (int64_t size = 2; size <= 4; size += 2) check_tile(isa, size, channels);
  }
}

TEST(measures_zeros_noise_tiny_values_and_nan) {
  enum { NOISE, ZEROS, TINY, SPOILED, PIXELS };
  wick_isa isa = isa_or_skip(state);
  for (int64_t channels = 1; channels <= LONGEST_ROW; channels++) {
    float *x = floats_new(PIXELS * channels), *weights = floats_new(2 * channels);
    memset(x + ZEROS * channels, 0, (size_t)(2 * channels) * sizeof *x);
    x[(TINY + 1) * channels - 1] = 1e-30f;
    x[(SPOILED + 1) * channels - 1] = NAN;
    wick_pixel_magnitude found[PIXELS];
    wick_f32_winograd[isa]->measure(PIXELS, channels, x, weights, found);
    double sum = 0, squares = 0;
    for (int64_t c = 0; c < channels; c++) {
      sum += fabs((double)x[c]) * weights[c];
      squares += pow((double)x[c] * weights[channels + c], 2);
    }
    assert_close(found[NOISE].sum, sum, 1e-5);
    assert_close(found[NOISE].squares, squares, 1e-5);
    assert_true(found[ZEROS].sum == 0 && found[ZEROS].squares == 0);
    assert_true(found[TINY].squares > 0);
    assert_true(isnan(found[SPOILED].squares));
    floats_free(x, PIXELS * channels);
    floats_free(weights, 2 * channels);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(equals_the_direct_sum_for_every_tail),
                                     ON_EACH_ISA(measures_zeros_noise_tiny_values_and_nan)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
