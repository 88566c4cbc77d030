#include "kernels/vector/transpose.h"
#include "support/kernel.h"

static void check_transpose(wick_isa isa, int64_t rows, int64_t columns) {
  int64_t x_stride = columns + random_between(0, 2), y_stride = rows + random_between(0, 2);
  int64_t x_count = span_of(rows, x_stride, columns);
  int64_t y_count = rows && columns ? (columns - 1) * y_stride + rows : 0;
  float *x = floats_new(x_count), *y = floats_new(y_count), *before = floats_copy(y, y_count);
  floats_spoil(x, x_count);
  wick_f32_transpose[isa](rows, columns, x, x_stride, y, y_stride);
  for (int64_t i = 0; i < y_count; i++) {
    int64_t row = i % y_stride, column = i / y_stride;
    assert_same(y[i], row < rows ? x[row * x_stride + column] : before[i]);
  }
  floats_free(x, x_count);
  floats_free(y, y_count);
  floats_free(before, y_count);
}

static void check_narrow(wick_isa isa, int64_t size, int64_t rows, int64_t columns) {
  int64_t x_stride = (columns + random_between(0, 2)) * size, y_stride = (rows + 1) * size;
  int64_t x_bytes = span_of(rows, x_stride, columns * size),
          y_bytes = span_of(columns, y_stride, rows * size);
  float *x_room = floats_new(x_bytes), *y_room = floats_new(y_bytes);
  uint8_t *x = (uint8_t *)(x_room + x_bytes) - x_bytes,
          *y = (uint8_t *)(y_room + y_bytes) - y_bytes;
  for (int64_t i = 0; i < y_bytes; i++) y[i] = 7;
  wick_narrow_transpose[isa](size, rows, columns, x, x_stride, y, y_stride);
  for (int64_t i = 0; i < y_bytes; i++) {
    int64_t row = i % y_stride / size, column = i / y_stride;
    assert_int_equal(y[i], row < rows ? x[row * x_stride + column * size + i % size] : 7);
  }
  floats_free(x_room, x_bytes);
  floats_free(y_room, y_bytes);
}

TEST(transposes_every_shape) {
  wick_isa isa = isa_or_skip(state);
  for (int64_t rows = 0; rows <= 33; rows++) {
    for (int64_t columns = 0; columns <= 33; columns++) {
      check_transpose(isa, rows, columns);
      check_narrow(isa, 1, rows, columns);
      check_narrow(isa, 2, rows, columns);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_EACH_ISA(transposes_every_shape)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
