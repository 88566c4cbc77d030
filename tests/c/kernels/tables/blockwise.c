#include "kernels/gemm/blockwise.h"

#include <math.h>
#include <string.h>

#include "kernels/tables/tables.h"

typedef struct test_panel {
  wick_blockwise_format format;
  int64_t width, depth;
  int8_t *weights;        // [width, depth]
  float *scales, *zeros;  // [width, groups]
  int32_t *packed;
} test_panel;

// With `is_extreme`, the columns take turns at holding only the least and the greatest weight.
static test_panel random_panel(wick_blockwise_format format, int item_size, int64_t width,
                               bool is_extreme) {
  int64_t size = format.group_size, depth = format.groups * size;
  int32_t high = (1 << (format.bits - 1)) - 1;
  test_panel panel = {format,
                      width,
                      depth,
                      table_new(width * depth),
                      table_new(width * format.groups * 4),
                      table_new(width * format.groups * 4),
                      table_new(wick_blockwise_panel_words(&format, width) * 4)};
  for (int64_t column = 0; column < width; column++) {
    wick_blockwise_packer packer = {&format, item_size, width, column, panel.packed};
    for (int64_t group = 0; group < format.groups; group++) {
      int64_t at = column * format.groups + group, first = size / 16 * 8;
      int8_t *weights = panel.weights + at * size;
      for (int64_t k = 0; k < size; k++)
        weights[k] = (int8_t)(!is_extreme ? table_between(~high, high) : column % 2 ? high : ~high);
      panel.scales[at] =
          format.has_short_scales ? (float)table_between(1, 255) / 64 : 1.25f + table_float();
      panel.zeros[at] = format.has_zeros ? (float)table_between(~high, high) : 0;
      wick_blockwise_pack_weights(&packer, group, 0, first, weights);
      wick_blockwise_pack_weights(&packer, group, first, size - first, weights + first);
      wick_blockwise_end_group(&packer, group, panel.scales[at], panel.zeros[at]);
    }
  }
  return panel;
}

static float integer_product(const test_panel *panel, const int8_t *quantized, int64_t column,
                             const wick_blockwise_rounding *rounding) {
  int64_t groups = panel->format.groups, size = panel->format.group_size;
  const int8_t *weights = panel->weights + column * panel->depth;
  const float *scales = panel->scales + column * groups;
  float total = 0;
  for (int64_t group = 0; group < groups; group++) {
    int32_t sum = 0;
    for (int64_t k = group * size; k < (group + 1) * size; k++)
      sum += (quantized[k] - (int32_t)rounding->zero) * weights[k];
    total += (float)sum * scales[group];
  }
  return total * rounding->scale;
}

// Elements are often halves, which tie, and go beyond the range. Half of the rows stay near zero
// but for a few elements, so that only some of their groups are shifted.
static wick_blockwise_rounding random_row(int64_t depth, float extreme, float *x,
                                          int8_t *quantized) {
  float zero = (float)table_between(-128, 127);
  wick_blockwise_rounding rounding = {0.37f, zero, 0.5f, 0, zero, -128, 127};
  if (table_between(0, 1))
    rounding = (wick_blockwise_rounding){2.7f, zero, 0.5f, zero, 0, -128, 127};
  bool is_calm = table_between(0, 1);
  for (int64_t k = 0; k < depth; k++) {
    int32_t n = is_calm && table_between(0, 80) ? 2 * (int32_t)zero + table_between(-252, 252)
                                                : table_between(-270, 270);
    x[k] = extreme != 0 ? extreme
           : n == 0     ? NAN
                        : (float)n - 2 * zero + (n % 4 ? 0 : table_float());
    float q = rintf(x[k] * rounding.inverse + rounding.before) + rounding.after;
    quantized[k] = (int8_t)(q > 127 ? 127 : q > -128 ? q : -128);
  }
  return rounding;
}

static int check_integers(const table_variant *variant, wick_blockwise_format format, int64_t rows,
                          bool is_extreme) {
  const wick_blockwise_kernel *kernel = wick_blockwise_kernels[variant->dot];
  int item_size = wick_blockwise_item_size(variant->dot, format.bits);
  test_panel panel = random_panel(format, item_size, kernel->panel_width, is_extreme);
  int64_t row_bytes = wick_blockwise_row_bytes(&format, item_size), stride = panel.width + 1;
  float *x = table_new(panel.depth * 4), *c = table_new(rows * stride * 4);
  char *a = table_new(rows * row_bytes);
  int8_t *quantized = table_new(rows * panel.depth);
  wick_blockwise_rounding *roundings = table_new(rows * (int64_t)sizeof *roundings);
  for (int64_t r = 0; r < rows; r++) {
    float extreme = !is_extreme ? 0 : r % 2 ? INFINITY : -INFINITY;
    roundings[r] = random_row(panel.depth, extreme, x, quantized + r * panel.depth);
    wick_blockwise_quantize[variant->isa](&format, item_size, &roundings[r], x, a + r * row_bytes);
  }
  int32_t *room = table_new(2 * wick_blockwise_panel_words(&format, panel.width) * 4);
  int32_t *sums = table_new(wick_blockwise_sum_words(&format, panel.width) * 4);
  wick_blockwise_job job = {&format, rows, a, row_bytes, panel.packed, c, stride, room, sums};
  memset(sums, 1, (size_t)wick_blockwise_sum_words(&format, panel.width) * 4);
  kernel->run(&job);
  for (int64_t i = 0; i < rows * stride; i++) {
    int64_t r = i / stride, column = i % stride;
    float wanted = column == panel.width ? 0
                                         : integer_product(&panel, quantized + r * panel.depth,
                                                           column, &roundings[r]);
    TABLE_CHECK(table_same(c[i], wanted));
  }
  return 0;
}

static wick_blockwise_format random_format(int bits) {
  static const int sizes[] = {1, 7, 16, 32, 32, 32, 33, 64, 96};
  return (wick_blockwise_format){.bits = bits,
                                 .groups = table_between(1, 3),
                                 .group_size = sizes[table_between(0, WICK_COUNT(sizes) - 1)],
                                 .has_short_scales = table_between(0, 1)};
}

int blockwise_sums_are_exact(const table_variant *variant) {
  for (int bits = 4; bits <= 8; bits += 4) {
    for (int64_t rows = 1; rows <= 21; rows++)
      TABLE_CASE(check_integers(variant, random_format(bits), rows, false));
    wick_blockwise_format several = {.bits = bits, .groups = 2, .group_size = 64};
    wick_blockwise_format one_long = {.bits = bits, .groups = 1, .group_size = 1200};
    for (int64_t rows = 3; rows <= 24; rows += 7)  // every tile, with several groups and runs
      TABLE_CASE(check_integers(variant, several, rows, true));
    TABLE_CASE(check_integers(variant, one_long, 3, true));
  }
  return 0;
}

static int check_floats(const table_variant *variant, wick_blockwise_format format) {
  wick_isa isa = variant->isa;
  format.has_zeros = table_between(0, 1);
  test_panel panel =
      random_panel(format, 0, wick_blockwise_kernels[variant->dot]->panel_width, false);
  int64_t first = table_between(0, (int32_t)panel.depth - 1);
  int64_t count = table_between(1, (int32_t)(panel.depth - first));
  float *x = table_new(panel.depth * 4), *c = table_new(panel.width * 4);
  float *expanded = table_new(count * panel.width * 4);
  for (int64_t k = 0; k < panel.depth; k++) x[k] = table_float();
  wick_blockwise_row[isa](&format, x, panel.packed, c);
  wick_blockwise_expand[isa](&format, panel.packed, first, count, expanded);
  for (int64_t column = 0; column < panel.width; column++) {
    double sum = 0, magnitude = 0;
    for (int64_t k = 0; k < panel.depth; k++) {
      int64_t at = column * format.groups + k / format.group_size;
      float weight =
          ((float)panel.weights[column * panel.depth + k] - panel.zeros[at]) * panel.scales[at];
      if (k >= first && k < first + count)
        TABLE_CHECK(table_same(expanded[(k - first) * panel.width + column], weight));
      sum += (double)x[k] * weight;
      magnitude += fabs((double)x[k] * weight);
    }
    TABLE_CHECK(fabs(c[column] - sum) <= (double)(panel.depth + 3) * 0x1p-24 * magnitude);
  }
  return 0;
}

int blockwise_floats_are_close(const table_variant *variant) {
  for (int i = 0; i < 24; i++) TABLE_CASE(check_floats(variant, random_format(4 << i % 2)));
  return 0;
}

static int check_range(wick_isa isa, int64_t count, float odd) {
  float *x = table_new(count * 4), low = -0.25f, high = 0, least = low, greatest = high;
  for (int64_t i = 0; i < count; i++) x[i] = table_float();
  x[table_between(0, (int32_t)count - 1)] = odd;
  for (int64_t i = 0; i < count; i++) {
    if (x[i] < least) least = x[i];
    if (x[i] > greatest) greatest = x[i];
  }
  wick_f32_range[isa](count, x, &low, &high);
  TABLE_CHECK(low == least && (isnan(odd) ? isnan(high) : high == greatest));
  return 0;
}

int range_finds_the_ends(const table_variant *variant) {
  static const float odd[] = {0, NAN, INFINITY, -INFINITY};
  for (int64_t i = 4; i < 400; i++) TABLE_CASE(check_range(variant->isa, i / 4, odd[i % 4]));
  return 0;
}
