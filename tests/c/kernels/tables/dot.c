#include "kernels/gemm/int8.h"

#include <string.h>

#include "kernels/tables/tables.h"

// With `extreme` 0 the values are random. Otherwise that is every weight, and every element of the
// left side is the largest.
static int check_dot(const wick_int8_kernel *kernel, wick_int8_gemm job, int64_t depth,
                     int extreme) {
  int64_t size = kernel->dtype == WICK_INT16 ? 2 : 1, words = wick_ceil_div(depth * size, 4);
  job.depth = depth * size;
  job.segment_stride = job.depth + size * table_between(0, 3);
  job.pass_stride = job.segments * job.segment_stride + size * table_between(0, 3);
  job.a_stride = size * table_between(1, 9);
  job.line_gap = job.line ? size * table_between(0, 9) : 0;
  job.line_position = job.line ? table_between(0, (int32_t)job.line - 1) : 0;
  job.c_stride = job.width + table_between(0, 2);
  int64_t lines = job.line ? (job.line_position + job.rows - 1) / job.line : 0;
  int64_t bytes = (job.rows - 1) * job.a_stride + lines * job.line_gap + job.depth +
                  (job.passes - 1) * job.pass_stride + (job.segments - 1) * job.segment_stride;
  int64_t runs = job.passes * job.segments;
  uint8_t *a = table_new(bytes);
  int8_t *weights = table_new(runs * depth * job.width);
  job.is_narrow = size == 2 && table_between(0, 1);
  int64_t shrink = job.is_narrow ? 2 : 1;
  char *b = table_new(runs * words * job.width * 4 / shrink);
  int32_t *start = table_new(job.width * 4);
  for (int64_t i = 0; i < bytes; i += size) {
    int16_t q = (int16_t)(extreme ? 255 : table_between(size == 2 ? -255 : 0, 255));
    memcpy(a + i, &q, (size_t)size);
  }
  for (int64_t i = 0; i < runs * depth * job.width; i++) {
    int64_t column = i / (runs * depth), run = i / depth % runs, at = i % depth * size;
    int16_t weight = weights[i] = (int8_t)(extreme ? extreme : table_between(-128, 127));
    int64_t place = ((run * words + at / 4) * job.width + column) * 4 + at % 4;
    memcpy(b + place / shrink, &weight, (size_t)(size / shrink));
  }
  for (int64_t i = 0; i < job.width; i++) start[i] = table_between(-99999, 99999);
  job.a = a;
  job.b = (const int32_t *)b;
  job.start = table_between(0, 1) ? start : NULL;
  if (kernel->arrange) {
    int32_t *own = table_new(job.width * 4);
    job.start = memcpy(own, start, (size_t)job.width * 4);
    kernel->arrange(&(wick_int8_panel){job.width, job.depth, runs, (int32_t *)b, own});
  }
  job.c = table_new(job.rows * job.c_stride * 4);
  kernel->run(&job);

  for (int64_t i = 0; i < job.rows * job.c_stride; i++) {
    int64_t row = i / job.c_stride, column = i % job.c_stride;
    int64_t sum = job.start && column < job.width ? start[column] : 0;
    const uint8_t *left = a + row * job.a_stride;
    if (job.line) left += (job.line_position + row) / job.line * job.line_gap;
    for (int64_t run = 0; column < job.width && run < runs; run++) {
      const uint8_t *x =
          left + run / job.segments * job.pass_stride + run % job.segments * job.segment_stride;
      const int8_t *w = weights + (column * runs + run) * depth;
      for (int64_t k = 0; k < depth; k++)
        sum += (size == 2 ? ((const int16_t *)x)[k] : x[k]) * w[k];
    }
    TABLE_CHECK(job.c[i] == sum);
  }
  return 0;
}

// Each of the panel's words, in its order, says which of a row's bytes it meets and in which sum.
static int check_few_columns(const wick_int8_kernel *kernel, bool is_thin, int64_t width) {
  int64_t size = kernel->dtype == WICK_INT16 ? 2 : 1, lanes = kernel->lanes;
  int64_t step = is_thin ? 4 * lanes : 4, vectors = is_thin ? width : width / lanes;
  wick_int8_gemm job = {.rows = table_between(1, 14),
                        .width = width,
                        .a_stride = 2 * (int64_t)table_between(1, 9),
                        .depth = step + (is_thin ? size : 4) * table_between(0, 40),
                        .segments = table_between(1, 3),
                        .segment_stride = 6,
                        .passes = 2,
                        .pass_stride = 10,
                        .c_stride = width};
  int64_t bytes = (job.rows - 1) * job.a_stride + (job.segments - 1) * 6 + 10 +
                  job.depth * (is_thin ? 1 : vectors);
  int64_t steps = wick_ceil_div(job.depth, step),
          words = 2 * job.segments * steps * vectors * lanes;
  uint8_t *a = table_new(bytes), *b = table_new(words * 4);
  for (int64_t i = 0; i < bytes; i++) a[i] = (uint8_t)(i % size ? 0 : table_between(0, 255));
  for (int64_t i = 0; i < words * 4; i++) b[i] = (uint8_t)table_between(0, 255);
  int32_t *start = table_new(wick_max(width, lanes) * 4);
  for (int64_t i = 0; i < wick_max(width, lanes); i++)
    start[i] = (int32_t)(i % width) * 1001 - 2000;
  job.a = a, job.b = (const int32_t *)b, job.start = start;
  job.c = table_new((job.rows + kernel->tile_rows) * width * 4);
  (is_thin ? kernel->run_thin : kernel->run_grouped)(&job);

  for (int64_t row = 0; row < job.rows; row++) {
    uint32_t sums[64];
    memcpy(sums, start, (size_t)width * 4);
    for (int64_t word = 0; word < words; word++) {
      int64_t vector = word / lanes % vectors, k = word / lanes / vectors, run = k / steps;
      int64_t at = row * job.a_stride + run / job.segments * 10 + run % job.segments * 6 +
                   wick_min(k % steps * step, job.depth - step) +
                   (is_thin ? word % lanes * 4 : vector * job.depth);
      for (int64_t i = 0; i < 4; i += size) {
        int32_t weight =
            size == 2 ? ((const int16_t *)b)[2 * word + i / 2] : (int8_t)b[4 * word + i];
        sums[is_thin ? vector : word % width] += (uint32_t)(a[at + i] * weight);
      }
    }
    TABLE_CHECK(memcmp(sums, job.c + row * width, (size_t)width * 4) == 0);
  }
  return 0;
}

int dot_sums_are_exact(const table_variant *variant) {
  const wick_int8_kernel *kernel = wick_int8_kernels[variant->dot];
  for (int64_t width = kernel->lanes; width <= kernel->panel_width; width += kernel->lanes) {
    for (int64_t rows = 1; rows <= 14; rows++) {
      wick_int8_gemm job = {.rows = rows,
                            .width = width,
                            .line = table_between(0, 1) ? table_between(1, 8) : 0,
                            .segments = table_between(1, 3),
                            .passes = table_between(1, 2),
                            .prefetch_bytes = table_between(0, 1) * 999};
      TABLE_CASE(check_dot(kernel, job, table_between(1, rows % 3 ? 13 : 40), 0));
    }
  }
  const wick_int8_kernel *pairs = wick_int16_kernel(variant->dot);
  for (int64_t i = 0; pairs && i < 200; i++) {
    wick_int8_gemm job = {
        .rows = 1 + i % 20, .width = pairs->panel_width, .segments = 1, .passes = 1};
    TABLE_CASE(check_dot(pairs, job, table_between(1, 8), 0));
  }
  for (int64_t i = 0; kernel->run_thin && i < 24; i++) {
    TABLE_CASE(check_few_columns(kernel, true, 1 + i % WICK_INT8_THIN_COLUMNS));
    TABLE_CASE(
        check_few_columns(kernel, false, kernel->lanes + i * kernel->lanes % kernel->panel_width));
  }
  // Beyond 2^24, and far beyond where an int16 would saturate.
  wick_int8_gemm job = {.rows = 2, .width = kernel->lanes, .segments = 1, .passes = 1};
  TABLE_CASE(check_dot(kernel, job, 4099, -128));
  TABLE_CASE(check_dot(kernel, job, 4099, 127));
  return 0;
}
