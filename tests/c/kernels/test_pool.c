#include "kernels/image/pool.h"
#include "support/kernel.h"

static void check_channel(const wick_pool_window *window, const float *x, float got) {
  double sum = 0, magnitude = 0, largest = -INFINITY;
  int64_t rows = (window->further_planes + 1) * window->rows;
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t column = 0; column < window->columns; column++) {
      double tap = x[row / window->rows * window->plane_stride +
                     row % window->rows * window->row_stride + column * window->column_stride];
      sum += tap;
      magnitude += fabs(tap);
      if (tap > largest || isnan(tap)) largest = tap;
    }
  }
  double error = sum_error(rows * window->columns, magnitude / window->divisor);
  assert_close(got, window->is_max ? largest : sum / window->divisor, window->is_max ? 0 : error);
}

static void check_window(wick_isa isa, int64_t channels, int64_t rows, bool is_max) {
  wick_pool_window window = {.channels = channels,
                             .rows = rows,
                             .columns = random_between(1, 4),
                             .column_stride = channels + random_between(0, 3),
                             .further_planes = random_between(0, 2),
                             .is_max = is_max,
                             .divisor = 7};
  window.row_stride = (window.columns + 1) * window.column_stride;
  int64_t count =
      span_of(rows, window.row_stride, span_of(window.columns, window.column_stride, channels));
  window.plane_stride = count + 1;
  count = span_of(window.further_planes + 1, window.plane_stride, count);
  float *x = floats_new(count), *y = floats_new(channels);
  floats_spoil(x, count);
  wick_f32_pool[isa](&window, x, y);
  for (int64_t c = 0; c < channels; c++) check_channel(&window, x + c, y[c]);
  floats_free(x, count);
  floats_free(y, channels);
}

TEST(pools_every_tail) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t channels = 0; channels <= LONGEST_ROW; channels++) {
    for (int64_t rows = 0; rows <= 3; rows++) {
      check_window(isa, channels, rows, true);
      check_window(isa, channels, rows, false);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(pools_every_tail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
