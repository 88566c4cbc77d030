#include <stdlib.h>

#include "base/convert.h"
#include "kernels/gemm/half.h"
#include "support/kernel.h"

static int64_t row_offset(const wick_gemm *gemm, int64_t row) {
  int64_t lines = gemm->line ? (gemm->line_position + row) / gemm->line : 0;
  return row * gemm->a_stride + lines * gemm->line_gap;
}

static void check_element(const wick_gemm *gemm, int64_t width, const float *addend, int64_t at,
                          double rounding) {
  int64_t row = at / gemm->c_stride, column = at % gemm->c_stride;
  double bias = gemm->bias ? gemm->bias[column] : 0,
         extra = (double)addend[at] * (!!gemm->addend + !!gemm->partial);
  double sum = bias + extra, magnitude = fabs(bias) + fabs(extra);
  for (int64_t k = 0; k < gemm->segments * gemm->depth; k++) {
    int64_t offset = k / gemm->depth * gemm->segment_stride + k % gemm->depth;
    double product = (double)gemm->a[row_offset(gemm, row) + offset] * gemm->b[k * width + column];
    sum += product;
    magnitude += fabs(product);
  }
  // NOLINTNEXTLINE(clang-analyzer-core.*): a result with elements has memory
  assert_close(gemm->c[at], clamped(sum, gemm->min, gemm->max),
               sum_error(gemm->segments * gemm->depth + 1, magnitude) + rounding * magnitude);
}

static wick_gemm random_gemm(int64_t rows, int64_t columns) {
  bool clamps = random_bits() % 2;
  wick_gemm gemm = {.rows = rows, .columns = columns};
  gemm.a_stride = random_between(1, 12);
  gemm.depth = random_between(0, 9);
  gemm.segments = random_between(1, 3);
  gemm.segment_stride = random_between(0, 20);
  gemm.c_stride = columns + random_between(0, 2);
  gemm.min = clamps ? -0.5f : -INFINITY;
  gemm.max = clamps ? 1 : INFINITY;
  gemm.prefetch_bytes = random_between(0, 1) * 4096;  // from address 0
  gemm.line = random_between(0, 5);
  gemm.line_position = gemm.line ? random_between(0, gemm.line - 1) : 0;
  gemm.line_gap = gemm.line ? random_between(0, 7) : 0;
  return gemm;
}

static void check_gemm(const wick_gemm_kernel *kernel, wick_gemm gemm) {
  int64_t width = wick_panel_width(kernel, gemm.columns, 0);
  int64_t row_span = span_of(gemm.segments, gemm.segment_stride, gemm.depth);
  int64_t a_count = gemm.rows ? row_offset(&gemm, gemm.rows - 1) + row_span : 0;
  int64_t b_count = gemm.segments * gemm.depth * width;
  int64_t c_count = span_of(gemm.rows, gemm.c_stride, gemm.columns);
  float *a = floats_new(a_count), *b = floats_new(b_count), *bias = floats_new(width);
  float *c = floats_new(c_count), *before = floats_copy(c, c_count);
  const float *addends[] = {NULL, before, c};
  if (random_bits() % 4 == 0) floats_spoil(a, a_count);
  gemm.a = a;
  gemm.b = b;
  gemm.c = c;
  gemm.bias = random_bits() % 2 ? bias : NULL;
  gemm.addend = addends[random_bits() % 3];
  gemm.partial = addends[random_bits() % 3];
  kernel->run(&gemm);
  for (int64_t i = 0; i < c_count; i++) {
    if (i % gemm.c_stride < gemm.columns) check_element(&gemm, width, before, i, 0);
    if (i % gemm.c_stride >= gemm.columns) assert_same(c[i], before[i]);
  }
  floats_free(a, a_count);
  floats_free(b, b_count);
  floats_free(bias, width);
  floats_free(c, c_count);
  floats_free(before, c_count);
}

TEST(multiplies_every_tile_shape) {
  const wick_gemm_kernel *kernel = wick_f32_gemm[isa_or_skip(state)];
  for (int64_t rows = 0; rows <= 25; rows++) {
    for (int64_t columns = 1; columns <= kernel->panel_width; columns++) {
      for (int i = 0; i < 64 / kernel->panel_width + 1; i++) {
        check_gemm(kernel, random_gemm(rows, columns));
      }
    }
  }
}

TEST(grouping_of_rows_changes_no_bit) {
  enum { ROWS = 23, DEPTH = 50 };
  const wick_gemm_kernel *kernel = wick_f32_gemm[isa_or_skip(state)];
  int64_t width = kernel->panel_width;
  float *a = floats_new(ROWS * DEPTH), *b = floats_new(DEPTH * width);
  float *together = floats_new(ROWS * width), *alone = floats_new(ROWS * width);
  wick_gemm gemm = {.rows = ROWS,
                    .columns = width,
                    .a = a,
                    .a_stride = DEPTH,
                    .depth = DEPTH,
                    .segments = 1,
                    .b = b,
                    .c = together,
                    .c_stride = width,
                    .min = -INFINITY,
                    .max = INFINITY};
  kernel->run(&gemm);
  gemm.rows = 1;
  for (int64_t row = 0; row < ROWS; row++) {
    gemm.a = a + row * DEPTH;
    gemm.c = alone + row * width;
    kernel->run(&gemm);
  }
  assert_memory_equal(together, alone, ROWS * width * sizeof(float));
  floats_free(a, ROWS * DEPTH);
  floats_free(b, DEPTH * width);
  floats_free(together, ROWS * width);
  floats_free(alone, ROWS * width);
}

// Rounds floats in place, and returns them as `dtype`, in a buffer that ends where they do.
static void *narrowed(float *x, int64_t count, wick_dtype dtype) {
  void *y = malloc((size_t)wick_max(count * wick_dtypes[dtype].size, 1));
  wick_convert(wick_dense_row(y, dtype), wick_dense_row(x, WICK_FLOAT32), count);
  wick_convert(wick_dense_row(x, WICK_FLOAT32), wick_dense_row(y, dtype), count);
  return y;
}

static uint16_t *interleaved(const wick_gemm *gemm, wick_product product, int64_t width, float *b) {
  const wick_product_traits *traits = &wick_products[product];
  int64_t step = traits->step, padded = wick_round_up(gemm->depth, step);
  uint16_t *plain = narrowed(b, gemm->segments * gemm->depth * width, traits->b);
  uint16_t *panel = calloc((size_t)wick_max(gemm->segments * padded * width, 1), sizeof *panel);
  for (int64_t i = 0; i < gemm->segments * gemm->depth * width; i++) {
    int64_t k = i / width / gemm->depth * padded + i / width % gemm->depth;
    panel[(k / step * width + i % width) * step + k % step] = plain[i];
  }
  free(plain);
  return panel;
}

static void check_half_gemm(wick_isa isa, wick_gemm gemm, wick_product product) {
  int64_t width = gemm.c_stride = gemm.columns;
  gemm.min = -INFINITY;
  gemm.max = INFINITY;
  int64_t a_count =
      row_offset(&gemm, gemm.rows - 1) + span_of(gemm.segments, gemm.segment_stride, gemm.depth);
  int64_t b_count = gemm.segments * gemm.depth * width,
          c_count = span_of(gemm.rows, gemm.c_stride, gemm.columns);
  float *a = floats_new(a_count), *b = floats_new(b_count), *c = floats_new(c_count);
  if (random_bits() % 4 == 0) floats_spoil(a, a_count);
  float *before = floats_copy(c, c_count);
  gemm.c = c;
  gemm.partial = random_bits() % 2 ? c : NULL;
  void *half_a = narrowed(a, a_count, wick_products[product].a),
       *half_b = interleaved(&gemm, product, width, b);
  wick_half_gemm(isa, product, &gemm, half_a, half_b);
  gemm.a = a;
  gemm.b = b;
  double rounding = wick_products[product].needs == WICK_CPU_F16_FMA ? 0x1p-9 : 0;
  for (int64_t i = 0; i < c_count; i++) check_element(&gemm, width, before, i, rounding);
  floats_free(before, c_count);
  free(half_a);
  free(half_b);
  floats_free(a, a_count);
  floats_free(b, b_count);
  floats_free(c, c_count);
}

TEST(multiplies_halves_in_every_tile_shape) {
  wick_isa isa = isa_or_skip(state);
  const wick_gemm_kernel *kernel = wick_f32_gemm[isa];
  uint32_t has = isa == WICK_ISA_COUNT - 1 ? wick_cpu_half_products(WICK_DOT_COUNT - 1) : 0;
  for (int product = WICK_PRODUCT_F32 + 1; product < WICK_PRODUCT_COUNT; product++) {
    for (int64_t rows = 1; rows <= 17 && !(wick_products[product].needs & ~has); rows++) {
      for (int64_t columns = kernel->lanes; columns <= kernel->panel_width;
           columns += kernel->lanes) {
        for (int i = 0; i < 8; i++) {
          wick_gemm gemm = random_gemm(rows, columns);
          if (i < 2) gemm.depth += i ? 32 : 600;
          check_half_gemm(isa, gemm, (wick_product)product);
        }
      }
    }
  }
}

static void check_packing(wick_isa isa, wick_panel_source source) {
  int64_t width = wick_panel_width(wick_f32_gemm[isa], source.columns, 0);
  int64_t count =
      span_of(source.rows, source.row_stride, span_of(source.columns, source.column_stride, 1));
  float *data = floats_new(count), *panel = floats_new(source.rows * width);
  source.data = data;
  wick_f32_pack_panel(isa, &source, width, panel);
  for (int64_t i = 0; i < source.rows * width; i++) {
    int64_t at = i / width * source.row_stride + i % width * source.column_stride;
    assert_same(panel[i], i % width < source.columns ? data[at] : 0);
  }
  floats_free(data, count);
  floats_free(panel, source.rows * width);
}

TEST(packs_any_strides) {
  static const int64_t strides[][2] = {{70, 1}, {1, 70}, {2, 50}, {0, 1}, {1, 0}};
  wick_isa isa = isa_or_skip(state);
  for (size_t i = 0; i < WICK_COUNT(strides); i++) {
    for (int64_t columns = 1; columns <= wick_f32_gemm[isa]->panel_width; columns++) {
      check_packing(isa, (wick_panel_source){.rows = random_between(1, 20),
                                             .row_stride = strides[i][0],
                                             .columns = columns,
                                             .column_stride = strides[i][1]});
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH_ISA(multiplies_every_tile_shape), ON_EACH_ISA(grouping_of_rows_changes_no_bit),
      ON_EACH_ISA(multiplies_halves_in_every_tile_shape), ON_EACH_ISA(packs_any_strides)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
