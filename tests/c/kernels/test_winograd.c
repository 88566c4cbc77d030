#include "backends/cpu/kernels/winograd.h"
#include "support/kernel.h"

typedef struct problem {
  int64_t size, side, channels, padded;
  float *taps, *pixels[WICK_WINOGRAD_MAX_POINTS];
} problem;

static problem problem_new(int64_t size, int64_t channels) {
  problem p = {
      .size = size, .side = size + 2, .channels = channels, .padded = wick_round_up(channels, 16)};
  p.taps = floats_new(9 * p.padded);
  for (int64_t i = 0; i < p.side * p.side; i++) p.pixels[i] = floats_new(channels);
  return p;
}

static void problem_free(const problem *p) {
  for (int64_t i = 0; i < p->side * p->side; i++) floats_free(p->pixels[i], p->channels);
  floats_free(p->taps, 9 * p->padded);
}

static wick_winograd_patch patch_of(const problem *p) {
  wick_winograd_patch patch = {p->size, p->channels, p->size, p->size, .dtype = WICK_FLOAT32};
  for (int64_t i = 0; i < p->side * p->side; i++) patch.pixels[i] = p->pixels[i];
  return patch;
}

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
  wick_winograd_patch patch = patch_of(p);
  wick_f32_winograd[isa]->input(&patch, products, p->padded);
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
  problem p = problem_new(size, channels);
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
                             .dtype = WICK_FLOAT32,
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
  problem_free(&p);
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

TEST(gathers_through_an_activation) {
  wick_isa isa = isa_or_skip(state);
  const wick_activation leak = {-INFINITY, 0.5f, WICK_UNARY_LEAKY_RELU, .slope = 0.25f};
  for (int64_t channels = 1; channels <= LONGEST_ROW; channels++) {
    problem p = problem_new(channels % 2 ? 2 : 4, channels);
    wick_winograd_patch patch = patch_of(&p);
    int64_t count = p.side * p.side * p.padded;
    float *plain = floats_new(count), *leaked = floats_new(count);
    wick_f32_winograd[isa]->gather(&patch, NULL, plain, p.padded);
    wick_f32_winograd[isa]->gather(&patch, &leak, leaked, p.padded);
    for (int64_t i = 0; i < p.side * p.side * channels; i++) {
      int64_t at = i / channels * p.padded + i % channels;
      float x = p.pixels[i / channels][i % channels];
      assert_true(plain[at] == x && leaked[at] == (x > 0 ? fminf(x, 0.5f) : x * 0.25f));
    }
    floats_free(plain, count);
    floats_free(leaked, count);
    problem_free(&p);
  }
}

// The least of the windows' sums, over the norm.
static double evenness(const problem *p, const wick_winograd_patch *patch, const float *weights) {
  double squares = 0, least = INFINITY;
  for (int64_t i = 0; i < p->side * p->side * p->channels; i++) {
    int64_t c = i % p->channels;
    squares += pow((double)p->pixels[i / p->channels][c] * weights[p->channels + c], 2);
  }
  for (int64_t window = 0; window < patch->rows * patch->columns; window++) {
    double sum = 0;
    for (int64_t i = 0; i < 9 * p->channels; i++) {
      int64_t y = window / patch->columns + i % 9 / 3, x = window % patch->columns + i % 3;
      sum += fabs((double)p->pixels[y * p->side + x][i / 9]) * weights[i / 9];
    }
    least = fmin(least, sum);
  }
  return least / sqrt(squares);
}

TEST(tells_even_patches_from_tiny_and_spoiled_ones) {
  const wick_winograd_kernel *kernel = wick_f32_winograd[isa_or_skip(state)];
  for (int64_t i = 0; i < 2 * (int64_t)LONGEST_ROW; i++) {
    int64_t channels = 1 + i / 2;
    problem p = problem_new(i % 2 ? 2 : 4, channels);
    wick_winograd_patch patch = patch_of(&p);
    patch.rows = random_between(1, p.size);
    patch.columns = random_between(1, p.size);
    float *weights = floats_new(2 * channels);
    for (int64_t c = 0; c < 2 * channels; c++) weights[c] = 0.5f + fabsf(weights[c]);
    float margin = (float)evenness(&p, &patch, weights);
    assert_true(kernel->is_even(&patch, weights, margin * 0.999f));
    assert_false(kernel->is_even(&patch, weights, margin * 1.001f));

    float *last = &p.pixels[p.side * p.side - 1][channels - 1];
    const float spoilers[] = {NAN, INFINITY, 1e30f};
    for (size_t j = 0; j < WICK_COUNT(spoilers); j++) {
      *last = spoilers[j];
      assert_false(kernel->is_even(&patch, weights, 1e-3f));
    }
    for (int64_t j = 0; j < p.side * p.side; j++)
      memset(p.pixels[j], 0, (size_t)channels * sizeof(float));
    assert_true(kernel->is_even(&patch, weights, 2));
    *last = 1e-30f;
    assert_false(kernel->is_even(&patch, weights, 2));
    floats_free(weights, 2 * channels);
    problem_free(&p);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(equals_the_direct_sum_for_every_tail),
                                     ON_EACH_ISA(gathers_through_an_activation),
                                     ON_EACH_ISA(tells_even_patches_from_tiny_and_spoiled_ones)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
