// State, control flow and shapes that depend on data, in every kind of memory.
#include "support/fixture.h"
#include "support/heap.h"

enum { CACHE_BYTES = 1024 * 16 * sizeof(float) };

static const wick_source source = {.path = PROGRAMS};

static void assert_output(runner self, size_t index, const float *wanted, size_t count) {
  const wick_value *output = wick_session_output(self.session, index);
  REQUIRE(output);
  assert_int_equal(count_elements(output), count);
  assert_memory_equal(output->data, wanted, count * sizeof(float));
}
#define OUTPUT_IS(self, index, ...)                        \
  assert_output(self, index, (const float[]){__VA_ARGS__}, \
                WICK_COUNT(((const float[]){__VA_ARGS__})))

static wick_status store(runner self, float value, int64_t at, const wick_value *buffer) {
  float row[16] = {value};
  wick_value inputs[] = {FLOATS(row, 1, 16),
                         {.dtype = WICK_INT64, .rank = 1, .sizes = SIZES(1), .data = &at}};
  return wick_session_run(self.session, "cache", inputs, 2, buffer, buffer != NULL, &error);
}

static wick_status pick(runner self, int64_t count) {
  float x[] = {1, -2, 3, 4, -5, 6, 7, 8};
  wick_value inputs[] = {FLOATS(x, 8), {.dtype = WICK_INT64, .data = &count}};
  return wick_session_run(self.session, "pick", inputs, 2, NULL, 0, &error);
}

static wick_status loop(runner self, bool is_transposed) {
  float rows[] = {1, 2, -3, 1, 5, 0, -1, -2}, columns[] = {1, -3, 5, -1, 2, 1, 0, -2};
  wick_value xs = FLOATS(is_transposed ? columns : rows, 4, 2);
  const int64_t strides[] = {1, 4};
  xs.strides = is_transposed ? strides : NULL;
  return wick_session_run(self.session, "loop", &xs, 1, NULL, 0, &error);
}

static void check_all(runner self) {
  wick_session_reset(self.session);
  assert_ok(store(self, 5, 1, NULL));
  for (int is_transposed = 0; is_transposed < 2; is_transposed++) {
    assert_ok(loop(self, is_transposed));
    OUTPUT_IS(self, 0, 1, -6);
    OUTPUT_IS(self, 1, -2, -3, 6, -3, 1, -3, -1, 6);
  }
  assert_ok(pick(self, 3));
  OUTPUT_IS(self, 0, 2, 6);
  assert_ok(pick(self, 8));
  OUTPUT_IS(self, 0, 2, 6, 8, 12, 14, 16);
  assert_ok(pick(self, 0));
  assert_int_equal(count_elements(wick_session_output(self.session, 0)), 0);
  assert_ok(store(self, 7, 3, NULL));
  OUTPUT_IS(self, 0, 200, 205, 200, 207, 200, 200, 200, 200);
}

TEST(runs_allocate_nothing_once_memory_has_grown) {
  for (size_t flags = 0; flags <= WICK_NO_OPTIMIZE; flags++) {
    test_heap heap;
    heap_init(&heap);
    heap.options.flags = flags;
    runner self = runner_open(source, &heap.options);
    check_all(self);
    size_t calls = heap.calls;
    check_all(self);
    assert_int_equal(heap.calls, calls);
    runner_close(self);
    assert_int_equal(heap.live_bytes, 0);
  }
}

TEST(measured_buffers_are_enough_and_hold_a_cache_once) {
  for (size_t flags = 0; flags <= WICK_NO_OPTIMIZE; flags++) {
    wick_options options = {.size = sizeof options, .threads = 2, .flags = flags};
    size_t sizes[2] = {0};
    assert_ok(wick_model_measure(&source, &options, &sizes[0], &sizes[1], &error));
    assert_in_range(sizes[1], CACHE_BYTES, 2 * CACHE_BYTES - 1);
    char *blocks[] = {malloc(sizes[0]), malloc(sizes[1])};
    runner self = {0};
    options.buffer = blocks[0];
    options.buffer_size = sizes[0];
    assert_ok(wick_model_load(&source, &options, &self.model, &error));
    options.buffer = blocks[1];
    options.buffer_size = sizes[1];
    assert_ok(wick_session_open(self.model, &options, &self.session, &error));
    check_all(self);
    runner_close(self);
    free(blocks[0]);
    free(blocks[1]);
  }
}

TEST(each_session_has_its_own_state_which_a_failure_leaves) {
  runner first = runner_open(source, NULL), second = {first.model, NULL};
  assert_ok(wick_session_open(first.model, NULL, &second.session, &error));
  assert_ok(store(first, 1, 0, NULL));
  assert_fails(store(first, 2, 1024, NULL), WICK_BAD_ARGUMENT, "1024");
  assert_fails(store(first, 1, 0, &FLOATS((float[3]){0}, 3)), WICK_BAD_ARGUMENT, "output buffer 0");
  assert_ok(store(second, 3, 2, NULL));
  OUTPUT_IS(second, 0, 100, 100, 103, 100, 100, 100, 100, 100);
  assert_ok(store(first, 4, 7, NULL));
  OUTPUT_IS(first, 0, 201, 200, 200, 200, 200, 200, 200, 204);
  wick_session_reset(NULL);
  wick_session_close(second.session);
  runner_close(first);
}

static runner for_method(runner parent, const char *name, int shares_state) {
  runner self = {parent.model, NULL};
  assert_ok(
      wick_session_open_method(parent.session, name, shares_state, NULL, &self.session, &error));
  return self;
}

TEST(a_session_of_one_method_has_its_own_outputs_and_perhaps_state) {
  runner parent = runner_of(PROGRAMS, &(wick_options){.size = sizeof(wick_options), .threads = 3});
  runner own = for_method(parent, "cache", 0), shared = for_method(parent, "cache", 1);
  runner picker = for_method(parent, "pick", 0);
  assert_int_equal(wick_session_threads(own.session), 3);
  assert_ok(pick(picker, 3));
  assert_ok(store(parent, 5, 1, NULL));
  assert_ok(store(own, 3, 2, NULL));
  assert_ok(store(shared, 7, 3, NULL));
  OUTPUT_IS(picker, 0, 2, 6);
  OUTPUT_IS(own, 0, 100, 100, 103, 100, 100, 100, 100, 100);
  OUTPUT_IS(shared, 0, 200, 205, 200, 207, 200, 200, 200, 200);
  assert_fails(pick(own, 3), WICK_BAD_ARGUMENT, "runs only cache");
  wick_session *none = parent.session;
  assert_fails(wick_session_open_method(parent.session, "absent", 0, NULL, &none, &error),
               WICK_BAD_ARGUMENT, "no method");
  assert_null(none);
  wick_session_close(picker.session);
  wick_session_close(shared.session);
  wick_session_close(own.session);
  assert_ok(pick(parent, 8));
  runner_close(parent);
}

TEST(an_input_is_checked_without_a_run) {
  runner self = runner_of(PROGRAMS, NULL);
  const wick_method *method = wick_model_method(self.model, 1);
  float xs[8] = {0};
  assert_ok(wick_method_check_input(method, 0, &FLOATS(xs, 4, 2), &error));
  assert_fails(wick_method_check_input(method, 0, &FLOATS(xs, 2, 4), &error), WICK_BAD_ARGUMENT,
               "input 0");
  assert_fails(wick_method_check_input(method, 1, &FLOATS(xs, 4, 2), &error), WICK_BAD_ARGUMENT,
               "no input 1");
  assert_fails(wick_method_check_input(NULL, 0, NULL, &error), WICK_BAD_ARGUMENT, "NULL");
  assert_int_equal(wick_session_threads(self.session), wick_default_threads());
  runner_close(self);
}

// False once the refused call lies past the last.
static bool check_refusal(size_t call) {
  test_heap heap;
  heap_init(&heap);
  heap.refused_call = call;
  runner self = {0};
  wick_status status = wick_model_load(&source, &heap.options, &self.model, &error);
  if (status == WICK_OK)
    status = wick_session_open(self.model, &heap.options, &self.session, &error);
  if (status == WICK_OK) status = loop(self, true);
  if (status == WICK_OK) status = pick(self, 8);
  bool was_refused = heap.calls >= call;
  if (was_refused) assert_fails(status, WICK_OUT_OF_MEMORY, "out of memory");
  heap.refused_call = 0;
  if (self.session) check_all(self);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
  return was_refused;
}

TEST(each_allocation_may_fail_and_leaves_the_session_usable) {
  size_t call = 1;
  while (check_refusal(call)) call++;
  assert_true(call > 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(runs_allocate_nothing_once_memory_has_grown),
      cmocka_unit_test(measured_buffers_are_enough_and_hold_a_cache_once),
      cmocka_unit_test(each_session_has_its_own_state_which_a_failure_leaves),
      cmocka_unit_test(a_session_of_one_method_has_its_own_outputs_and_perhaps_state),
      cmocka_unit_test(an_input_is_checked_without_a_run),
      cmocka_unit_test(each_allocation_may_fail_and_leaves_the_session_usable),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
