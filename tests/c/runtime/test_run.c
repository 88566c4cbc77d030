#include "support/fixture.h"

static runner methods;
static float a[6] = {1, 2, 3, 4, 5, 6}, b[6] = {10, 20, 30, 40, 50, 60};

static int open_methods(void **state) {
  (void)state;
  methods = runner_of(METHODS, NULL);
  return 0;
}

static int close_methods(void **state) {
  (void)state;
  runner_close(methods);
  return 0;
}

static wick_status run(const char *method, const wick_value *inputs, size_t count) {
  return wick_session_run(methods.session, method, inputs, count, NULL, 0, &error);
}

// "forward" gives first + b, and first * b.
static wick_status forward(wick_value first, const wick_value *buffers, size_t count) {
  wick_value inputs[] = {first, FLOATS(b, 2, 3)};
  return wick_session_run(methods.session, NULL, inputs, 2, buffers, count, &error);
}

static const wick_value *output(size_t index) {
  return wick_session_output(methods.session, index);
}

static wick_value strided(wick_value value, const int64_t *strides) {
  value.strides = strides;
  return value;
}

#define assert_floats(got, ...) \
  assert_memory_equal(got, ((float[]){__VA_ARGS__}), sizeof((float[]){__VA_ARGS__}))

TEST(outputs_come_in_order_with_their_strides) {
  assert_null(output(0));
  assert_ok(forward(FLOATS(a, 2, 3), NULL, 0));
  assert_floats(output(0)->data, 11, 22, 33, 44, 55, 66);
  assert_floats(output(1)->data, 10, 40, 90, 160, 250, 360);
  assert_memory_equal(output(1)->strides, SIZES(3, 1), 2 * sizeof(int64_t));
  assert_null(output(2));
  assert_floats(a, 1, 2, 3, 4, 5, 6);
}

TEST(inputs_take_any_strides) {
  assert_ok(forward(strided(FLOATS(a, 2, 3), SIZES(1, 2)), NULL, 0));
  assert_floats(output(0)->data, 11, 23, 35, 42, 54, 66);
  assert_ok(forward(strided(FLOATS(a + 5, 2, 3), SIZES(-3, -1)), NULL, 0));
  assert_floats(output(0)->data, 16, 25, 34, 43, 52, 61);
  assert_ok(forward(FLOATS(b, 2, 3), NULL, 0));
  assert_floats(output(0)->data, 20, 40, 60, 80, 100, 120);
  assert_ok(forward(strided(FLOATS(b, 2, 3), SIZES(0, 2)), NULL, 0));
  assert_floats(output(0)->data, 20, 50, 80, 50, 80, 110);
}

TEST(an_output_keeps_its_exported_layout_and_outlives_the_input) {
  float image[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  assert_ok(run("image", &FLOATS(image, 1, 3, 2, 2), 1));
  memset(image, 0, sizeof image);
  assert_memory_equal(output(0)->strides, SIZES(12, 1, 6, 3), 4 * sizeof(int64_t));
  assert_floats(output(0)->data, 0, 8, 16, 2, 10, 18, 4, 12, 20, 6, 14, 22);
}

TEST(buffers_take_any_strides_or_are_skipped) {
  float out[12] = {0};
  wick_value buffers[] = {{0}, strided(FLOATS(out + 1, 2, 3), SIZES(-1, 4))};
  assert_ok(forward(FLOATS(a, 2, 3), buffers, 2));
  assert_floats(out, 160, 10, 0, 0, 250, 40, 0, 0, 360, 90, 0, 0);
  assert_floats(output(0)->data, 11, 22, 33, 44, 55, 66);
}

TEST(buffers_may_overlap_inputs) {
  float shared[7] = {1, 2, 3, 4, 5, 6, 0}, product[6];
  wick_value buffers[] = {FLOATS(shared + 1, 2, 3), FLOATS(product, 2, 3)};
  assert_ok(forward(FLOATS(shared, 2, 3), buffers, 2));
  assert_floats(shared, 1, 11, 22, 33, 44, 55, 66);
  assert_floats(product, 10, 40, 90, 160, 250, 360);
}

TEST(one_bad_buffer_leaves_all_unwritten) {
  float out[6] = {0};
  wick_value x = FLOATS(a, 2, 3), buffers[3] = {FLOATS(out, 2, 3), FLOATS(out, 3, 2)};
  assert_fails(forward(x, buffers, 2), WICK_BAD_ARGUMENT, "output buffer 1 has shape [3, 2]");
  buffers[1] = strided(buffers[0], SIZES(0, 1));
  assert_fails(forward(x, buffers, 2), WICK_BAD_ARGUMENT, "output buffer 1 has a stride of 0");
  assert_fails(forward(x, buffers, 3), WICK_BAD_ARGUMENT, "3 output buffers do not fit");
  assert_fails(forward(x, NULL, 1), WICK_BAD_ARGUMENT, "buffers is NULL");
  assert_floats(out, 0, 0, 0, 0, 0, 0);
  assert_null(output(0));
}

TEST(a_failed_operator_writes_nothing_and_spoils_nothing) {
  int64_t x[4] = {7, -7, 7, 0}, y[4] = {3, 3, -3, 0}, out[4] = {9, 9, 9, 9};
  wick_value values[] = {FLOATS(x, 4), FLOATS(y, 4), FLOATS(out, 4)};
  for (size_t i = 0; i < 3; i++) values[i].dtype = WICK_INT64;
  assert_fails(wick_session_run(methods.session, "remainder", values, 2, values + 2, 1, &error),
               WICK_BAD_ARGUMENT, "(aten::remainder.Tensor_out): integer division by zero");
  assert_null(output(0));
  assert_memory_equal(out, SIZES(9, 9, 9, 9), sizeof out);
  y[3] = 5;
  assert_ok(wick_session_run(methods.session, "remainder", values, 2, values + 2, 1, &error));
  assert_memory_equal(out, SIZES(1, 2, -2, 0), sizeof out);
}

static void check_refused(wick_value input, const char *words) {
  assert_ok(forward(FLOATS(a, 2, 3), NULL, 0));
  assert_fails(forward(input, NULL, 0), WICK_BAD_ARGUMENT, words);
  assert_null(output(0));
}

TEST(bad_inputs_are_explained) {
  check_refused(FLOATS(a, 3, 2), "input 0 has shape [3, 2], but forward needs [2, 3]");
  check_refused(FLOATS(a, 1, 3), "input 0 has shape [1, 3]");
  check_refused(FLOATS(a, 6), "input 0 has shape [6]");
  check_refused(FLOATS(NULL, 2, 3), "but no data");
  check_refused(FLOATS((char *)a + 1, 2, 3), "not aligned to 4 bytes");
  check_refused(strided(FLOATS(a, 2, 3), SIZES(INT64_MIN, 1)), "input 0 has strides that reach");
  check_refused((wick_value){.dtype = WICK_INT8}, "has dtype int8, but forward needs float32");
  check_refused((wick_value){.dtype = -5}, "has dtype unknown");
  check_refused((wick_value){.kind = WICK_KIND_DOUBLE}, "is a float, but forward needs a tensor");
  check_refused((wick_value){.kind = 77}, "of an unknown kind");
  check_refused((wick_value){.dtype = WICK_FLOAT32, .rank = 17}, "above the limit of 16");
  check_refused((wick_value){.dtype = WICK_FLOAT32, .rank = 2}, "but no sizes");
  assert_fails(run(NULL, &FLOATS(a, 2, 3), 1), WICK_BAD_ARGUMENT, "needs 2 inputs, but got 1");
  assert_fails(run(NULL, NULL, 2), WICK_BAD_ARGUMENT, "needs 2 inputs, but got 0");
  assert_fails(run("back", NULL, 0), WICK_BAD_ARGUMENT, "no method \"back\"; it has dropout, dyn");
}

TEST(the_session_s_own_outputs_are_no_buffers) {
  assert_ok(forward(FLOATS(a, 2, 3), NULL, 0));
  wick_value own = FLOATS(output(0)->data, 2, 3);
  assert_fails(forward(FLOATS(a, 2, 3), &own, 1), WICK_BAD_ARGUMENT, "buffer 0 lies in this");
}

TEST(a_scalar_must_be_the_exported_one) {
  wick_value inputs[] = {FLOATS(a, 4), {.kind = WICK_KIND_INT, .integer = 3}};
  assert_ok(run("scale", inputs, 2));
  assert_floats(output(0)->data, 3, 6, 9, 12);
  assert_true(output(1)->kind == WICK_KIND_INT && output(1)->integer == 3);
  wick_value buffers[] = {{0}, FLOATS(b, 1)};
  assert_fails(wick_session_run(methods.session, "scale", inputs, 2, buffers, 2, &error),
               WICK_BAD_ARGUMENT, "output 1 is no tensor");
  inputs[1].integer = 4;
  assert_fails(run("scale", inputs, 2), WICK_BAD_ARGUMENT, "is 4, but scale was exported for 3");
}

TEST(dynamic_sizes_vary_up_to_their_bound) {
  static float x[64 * 32];
  for (size_t i = 0; i < WICK_COUNT(x); i++) x[i] = random_float();
  for (int64_t rows = 0; rows < 65 * 7; rows += 7) {
    assert_ok(run("dynamic", &FLOATS(x, rows % 65, 32), 1));
    assert_int_equal(output(0)->sizes[0], rows % 65);
    const float *y = output(0)->data;
    for (int64_t i = 0; i < rows % 65 * 32; i++) assert_same(y[i], fmaxf(2 * x[i], 0) * x[i]);
    assert_ok(forward(FLOATS(a, 2, 3), NULL, 0));  // which shares the workspace as it moves
    assert_floats(output(0)->data, 11, 22, 33, 44, 55, 66);
  }
  assert_fails(run("dynamic", &FLOATS(x, 65, 32), 1), WICK_BAD_ARGUMENT, "at most [64, 32]");
  assert_fails(run("dynamic", &FLOATS(x, -1, 32), 1), WICK_BAD_ARGUMENT, "has shape [-1, 32]");
}

TEST(an_empty_tensor_needs_no_data_and_takes_any_strides) {
  wick_value input = FLOATS(NULL, 0, 32), buffer = strided(FLOATS(a, 0, 32), SIZES(0, 0));
  assert_ok(wick_session_run(methods.session, "dynamic", &input, 1, &buffer, 1, &error));
  assert_int_equal(count_elements(output(0)), 0);
}

typedef struct draw {
  uint8_t kept[256];
} draw;

static draw drop_out(void) {
  float ones[256];
  draw mask;
  for (size_t i = 0; i < 256; i++) ones[i] = 1;
  assert_ok(run("dropout", &FLOATS(ones, 256), 1));
  memcpy(&mask, output(1)->data, sizeof mask);
  for (size_t i = 0; i < 256; i++) assert_same(((float *)output(0)->data)[i], 2 * mask.kept[i]);
  return mask;
}

TEST(a_seed_restarts_the_draws) {
  draw first = drop_out(), second = drop_out();
  assert_memory_not_equal(&first, &second, sizeof first);
  wick_session_seed(methods.session, 0);
  assert_memory_equal(drop_out().kept, &first, sizeof first);
  assert_memory_equal(drop_out().kept, &second, sizeof second);
  wick_session_seed(methods.session, 1);
  assert_memory_not_equal(drop_out().kept, &first, sizeof first);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(outputs_come_in_order_with_their_strides, open_methods,
                                      close_methods),
      cmocka_unit_test_setup_teardown(inputs_take_any_strides, open_methods, close_methods),
      cmocka_unit_test_setup_teardown(an_output_keeps_its_exported_layout_and_outlives_the_input,
                                      open_methods, close_methods),
      cmocka_unit_test_setup_teardown(buffers_take_any_strides_or_are_skipped, open_methods,
                                      close_methods),
      cmocka_unit_test_setup_teardown(buffers_may_overlap_inputs, open_methods, close_methods),
      cmocka_unit_test_setup_teardown(one_bad_buffer_leaves_all_unwritten, open_methods,
                                      close_methods),
      cmocka_unit_test_setup_teardown(a_failed_operator_writes_nothing_and_spoils_nothing,
                                      open_methods, close_methods),
      cmocka_unit_test_setup_teardown(bad_inputs_are_explained, open_methods, close_methods),
      cmocka_unit_test_setup_teardown(the_session_s_own_outputs_are_no_buffers, open_methods,
                                      close_methods),
      cmocka_unit_test_setup_teardown(a_scalar_must_be_the_exported_one, open_methods,
                                      close_methods),
      cmocka_unit_test_setup_teardown(dynamic_sizes_vary_up_to_their_bound, open_methods,
                                      close_methods),
      cmocka_unit_test_setup_teardown(an_empty_tensor_needs_no_data_and_takes_any_strides,
                                      open_methods, close_methods),
      cmocka_unit_test_setup_teardown(a_seed_restarts_the_draws, open_methods, close_methods),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
