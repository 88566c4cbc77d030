#include "kernels/gemm/paired.h"
#include "support/kernel.h"

enum { MOST_ROWS = 13 };

typedef struct problem {
  const wick_paired_kernel *kernel;
  int64_t rows, columns, depth, width, panel_width, padded;
  float *a, *b, *panel;  // the last is b's, scaled
} problem;

static int64_t panel_floats(const problem *p) {
  return (WICK_PAIRED_HEADER_ROWS + p->padded) * p->width;
}

static wick_paired_census pack(problem *p) {
  p->panel = floats_new(panel_floats(p));
  for (int64_t i = 0; i < p->depth * p->width; i++) {
    int64_t k = i / p->width, column = i % p->width;
    p->panel[WICK_PAIRED_HEADER_ROWS * p->width + i] =
        column < p->columns ? p->b[k * p->columns + column] : 0;
  }
  return p->kernel->scale_panel(false, p->depth, p->width, p->panel);
}

// The rows lie in reverse, and the depth comes in two pieces.
static void multiply(const problem *p, bool is_paired, float *c) {
  int64_t pitch = wick_round_up(p->depth, 16), cut = p->padded / 8 * WICK_PAIRED_STEP;
  float *scaled = floats_new(p->rows * pitch), *sums = floats_new(p->rows * p->panel_width);
  wick_paired_row terms[MOST_ROWS];
  for (int64_t r = 0; r < p->rows; r++) {
    terms[r].index = p->rows - 1 - r;
    const float *x = p->a + terms[r].index * p->depth;
    assert_true(p->kernel->measure_row(p->depth, x, 0, &terms[r].scale));
    terms[r].correction = p->kernel->scale_row(p->depth, x, terms[r].scale, scaled + r * pitch);
  }
  for (int64_t k = 0; k <= cut; k += cut) {
    p->kernel->run(&(wick_paired_gemm){
        p->rows, p->columns, k ? p->padded - cut : cut, is_paired, .a = scaled + k,
        .a_stride = pitch, .row_terms = terms, .header = p->panel,
        .b = p->panel + (WICK_PAIRED_HEADER_ROWS + k) * p->width, .sums = sums, .is_first = k == 0,
        .is_last = k > 0, .addend = c, .c = c, .c_stride = p->columns, .min = -3, .max = 4});
  }
  floats_free(scaled, p->rows * pitch);
  floats_free(sums, p->rows * p->panel_width);
}

static void check_product(wick_isa isa, int64_t rows, int64_t columns, bool is_paired) {
  int64_t depth = random_between(40, 90), count = rows * columns;
  problem p = {wick_f32_paired_gemm(isa),
               rows,
               columns,
               depth,
               .width = wick_round_up(columns, wick_f32_gemm[isa]->lanes),
               .panel_width = wick_f32_gemm[isa]->panel_width,
               .padded = wick_round_up(depth, WICK_PAIRED_STEP),
               .a = floats_new(rows * depth),
               .b = floats_new(depth * columns)};
  assert_true(isfinite(pack(&p).most_faint));
  float *c = floats_new(count), *before = floats_copy(c, count);
  multiply(&p, is_paired, c);
  for (int64_t i = 0; i < count; i++) {
    double sum = (double)before[i] + p.panel[WICK_PAIRED_BIASES * p.width + i % columns];
    for (int64_t k = 0; k < depth; k++)
      sum += (double)p.a[i / columns * depth + k] * p.b[k * columns + i % columns];
    assert_close(c[i], clamped(sum, -3, 4), 2e-5);
  }
  floats_free(p.a, rows * depth);
  floats_free(p.b, depth * columns);
  floats_free(p.panel, panel_floats(&p));
  floats_free(c, count);
  floats_free(before, count);
}

TEST(equals_the_plain_product_for_every_tile) {
  wick_isa isa = isa_or_skip(state);
  if (!wick_f32_paired_gemm(isa)) skip();
  for (int64_t columns = 1; columns <= wick_f32_gemm[isa]->panel_width; columns++) {
    for (int64_t rows = 1; rows <= MOST_ROWS; rows++)
      check_product(isa, rows, columns, random_bits() % 4);
  }
}

TEST(pairs_only_finite_rows_that_are_spread) {
  enum { DEPTH = 101 };
  wick_isa isa = isa_or_skip(state);
  if (!wick_f32_paired_gemm(isa)) skip();
  const wick_paired_kernel *kernel = wick_f32_paired_gemm(isa);
  float *x = floats_new(DEPTH), scale = 0;
  assert_true(kernel->measure_row(DEPTH, x, 10, &scale));
  assert_false(kernel->measure_row(DEPTH, x, DEPTH, &scale));
  const float spoilers[] = {NAN, INFINITY, 1e30f, 100};
  for (size_t i = 0; i < WICK_COUNT(spoilers); i++) {
    x[DEPTH - 1] = spoilers[i];
    assert_false(kernel->measure_row(DEPTH, x, 0, &scale));
  }
  memset(x, 0, DEPTH * sizeof *x);
  assert_false(kernel->measure_row(DEPTH, x, 0, &scale));
  floats_free(x, DEPTH);
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(equals_the_plain_product_for_every_tile),
                                     ON_EACH_ISA(pairs_only_finite_rows_that_are_spread)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
