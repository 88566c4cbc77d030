#include "kernels/q8/lookup.h"
#include "kernels/q8/pool.h"
#include "kernels/q8/requantize.h"
#include "support/kernel.h"

// Values from `first` to 255 above it, many at those two ends. They end at an unmapped page.
typedef struct values {
  wick_dtype dtype;
  int64_t floats;
  float *room;
  void *data;
} values;

static int64_t value_at(const values *v, int64_t i) {
  return v->dtype == WICK_UINT8   ? ((const uint8_t *)v->data)[i]
         : v->dtype == WICK_INT16 ? ((const int16_t *)v->data)[i]
                                  : ((const int32_t *)v->data)[i];
}

static values values_new(wick_dtype dtype, int64_t count, int64_t first) {
  int64_t bytes = count * (dtype == WICK_UINT8 ? 1 : dtype == WICK_INT16 ? 2 : 4);
  values v = {.dtype = dtype, .floats = wick_ceil_div(bytes, 4)};
  v.room = floats_new(v.floats);
  v.data = (char *)(v.room + v.floats) - bytes;
  for (int64_t i = 0; i < count; i++) {
    int64_t value = first + wick_clamp(random_between(-20, 275), 0, 255);
    if (dtype == WICK_UINT8) ((uint8_t *)v.data)[i] = (uint8_t)value;
    if (dtype == WICK_INT16) ((int16_t *)v.data)[i] = (int16_t)value;
  }
  return v;
}

static void values_free(const values *v) { floats_free(v->room, v->floats); }

static int64_t any_first(wick_dtype dtype) {
  return dtype == WICK_INT16 ? random_between(-255, 0) : 0;
}

static int32_t any_zero(wick_dtype dtype) {
  return dtype == WICK_INT16 ? 0 : (int32_t)random_between(0, 255);
}

static void check_pool(wick_isa isa, wick_dtype dtype, int64_t channels, bool is_max) {
  wick_pool_window window = {.channels = channels,
                             .rows = random_between(is_max, 4),
                             .columns = random_between(is_max, 4),
                             .column_stride = channels + random_between(0, 3),
                             .is_max = is_max};
  window.row_stride = (window.columns + 1) * window.column_stride;
  int64_t line = span_of(window.columns, window.column_stride, channels);
  values x = values_new(dtype, span_of(window.rows, window.row_stride, line), any_first(dtype));
  values y = values_new(is_max ? dtype : WICK_INT32, channels, 0);
  int32_t zero = any_zero(dtype);
  wick_q8_pool[isa](&window, dtype, zero, x.data, y.data);
  for (int64_t c = 0; c < channels; c++) {
    int64_t wanted = is_max ? INT64_MIN : 0;
    for (int64_t tap = 0; tap < window.rows * window.columns; tap++) {
      int64_t value = value_at(&x, tap / window.columns * window.row_stride +
                                       tap % window.columns * window.column_stride + c);
      wanted = is_max ? wick_max(wanted, value) : wanted + value - zero;
    }
    assert_int_equal(value_at(&y, c), wanted);
  }
  values_free(&x);
  values_free(&y);
}

static void check_lookup(wick_isa isa, wick_dtype dtype, int64_t count) {
  int64_t first = any_first(dtype), y_first = any_first(dtype);
  values results = values_new(WICK_UINT8, WICK_LOOKUP_ENTRIES, 0);
  values x = values_new(dtype, count, first), y = values_new(dtype, count, 0);
  wick_lookup table;
  wick_lookup_init(&table, results.data, (int32_t)-first, (int32_t)-y_first);
  wick_look_up[isa](&table, dtype, count, x.data, y.data);
  for (int64_t i = 0; i < count; i++)
    assert_int_equal(value_at(&y, i), value_at(&results, value_at(&x, i) - first) + y_first);
  wick_look_up[isa](&table, dtype, count, x.data, x.data);
  for (int64_t i = 0; i < count; i++) assert_int_equal(value_at(&x, i), value_at(&y, i));
  values_free(&results);
  values_free(&x);
  values_free(&y);
}

// One row of factors serves all three rows.
static void check_product(wick_isa isa, wick_dtype dtype, int64_t columns) {
  values x = values_new(dtype, 3 * columns, any_first(dtype));
  values factors = values_new(dtype, columns, any_first(dtype));
  values y = values_new(dtype, 3 * columns, 0);
  wick_requantize job = {.rows = 3,
                         .columns = columns,
                         .x = {x.data, columns, dtype},
                         .y = {y.data, columns, dtype},
                         .addend = {factors.data, 0, dtype},
                         .params = {.x_zero = any_zero(dtype),
                                    .y_zero = dtype == WICK_UINT8 ? 100 : 0,
                                    .scale = 1.0f / 128,
                                    .min = -100,
                                    .max = 155,
                                    .addend_zero = any_zero(dtype)},
                         .rounds = true,
                         .multiplies = true};
  wick_requantize_rows[isa](&job);
  for (int64_t i = 0; i < 3 * columns; i++) {
    int64_t product = (value_at(&x, i) - job.params.x_zero) *
                      (value_at(&factors, i % columns) - job.params.addend_zero);
    assert_int_equal(value_at(&y, i) - job.params.y_zero,
                     lrint(clamped((double)product / 128, -100, 155)));
  }
  values_free(&x);
  values_free(&factors);
  values_free(&y);
}

static const wick_dtype dtypes[] = {WICK_UINT8, WICK_INT16};

TEST(pools_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t i = 0; i < 8 * (int64_t)LONGEST_ROW; i++)
    check_pool(isa, dtypes[i % 2], i / 4, i & 2);
}

TEST(looks_up_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t i = 0; i < 4 * (int64_t)LONGEST_ROW; i++) check_lookup(isa, dtypes[i % 2], i / 2);
}

TEST(multiplies_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t i = 2; i < 2 * (int64_t)LONGEST_ROW; i++) check_product(isa, dtypes[i % 2], i / 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(pools_every_tail),
                                     ON_EACH_ISA(looks_up_every_tail),
                                     ON_EACH_ISA(multiplies_every_tail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
