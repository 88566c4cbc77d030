#include "runtime/session.h"
#include "support/fixture.h"
#include "support/heap.h"

#include "ops/core/call.h"

enum { ROWS = 64, COLUMNS = 32 };
static float ones[ROWS * COLUMNS];
static const wick_value none = {.kind = WICK_KIND_NONE};

static wick_status count_step(void *count, const wick_plan *plan, int32_t step,
                              const wick_call *call) {
  (void)plan, (void)step;
  ++*(int *)count;
  return wick_call_run(call);
}

// "dynamic" gives relu(x + x) * x in three steps, of which the last makes the output.
static int steps_of_a_run(wick_session *session, float wanted) {
  int count = 0;
  session->hook = &(wick_step_hook){.run_step = count_step, .context = &count};
  assert_ok(wick_session_run(session, "dynamic", &none, 1, NULL, 0, &error));
  session->hook = NULL;
  const wick_value *output = wick_session_output(session, 0);
  for (size_t i = 0; i < count_elements(output); i++)
    assert_true(((float *)output->data)[i] == wanted);
  return count;
}

static void hold_rows(wick_session *session, int64_t rows) {
  for (size_t i = 0; i < WICK_COUNT(ones); i++) ones[i] = 1;
  assert_ok(wick_session_hold(session, "dynamic", 0, &FLOATS(ones, rows, COLUMNS), &error));
}

TEST(steps_of_held_inputs_run_once_and_allocate_once) {
  test_heap heap;
  heap_init(&heap);
  heap.options.flags = WICK_NO_OPTIMIZE;
  runner self = runner_of(METHODS, &heap.options);
  hold_rows(self.session, ROWS);
  assert_int_equal(steps_of_a_run(self.session, 2), 3);
  size_t calls = heap.calls;
  assert_int_equal(steps_of_a_run(self.session, 2), 1);
  wick_session_reset(self.session);
  assert_int_equal(steps_of_a_run(self.session, 2), 1);
  // A session's own output may be held.
  assert_ok(
      wick_session_hold(self.session, "dynamic", 0, wick_session_output(self.session, 0), &error));
  assert_int_equal(steps_of_a_run(self.session, 8), 3);
  assert_int_equal(steps_of_a_run(self.session, 8), 1);
  assert_int_equal(heap.calls, calls);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
}

TEST(a_fixed_buffer_serves_any_number_of_holds) {
  static char buffer[1 << 18];
  runner self =
      runner_of(METHODS, &(wick_options){.size = sizeof(wick_options), .flags = WICK_NO_OPTIMIZE});
  wick_session *session = NULL;
  wick_options options = {
      .size = sizeof options, .buffer = buffer, .buffer_size = sizeof buffer, .threads = 1};
  assert_ok(wick_session_open(self.model, &options, &session, &error));
  for (int64_t i = 0; i < 500; i++) {
    hold_rows(session, 1 + i % ROWS);
    assert_int_equal(steps_of_a_run(session, 2), 3);
    assert_int_equal(steps_of_a_run(session, 2), 1);
    if (i % 3 == 0) assert_ok(wick_session_hold(session, "dynamic", 0, NULL, &error));
  }
  wick_session_close(session);
  runner_close(self);
}

TEST(a_hold_that_runs_out_of_memory_can_be_tried_again) {
  for (size_t refused = 1;; refused++) {
    test_heap heap;
    heap_init(&heap);
    heap.options.flags = WICK_NO_OPTIMIZE;
    runner self = runner_of(METHODS, &heap.options);
    heap.refused_call = heap.calls + refused;
    wick_status status =
        wick_session_hold(self.session, "dynamic", 0, &FLOATS(ones, ROWS, COLUMNS), &error);
    if (status == WICK_OK)
      status = wick_session_run(self.session, "dynamic", &none, 1, NULL, 0, &error);
    heap.refused_call = 0;
    hold_rows(self.session, ROWS);
    assert_int_equal(steps_of_a_run(self.session, 2), 3);
    runner_close(self);
    assert_int_equal(heap.live_bytes, 0);
    if (status == WICK_OK) break;
    assert_int_equal(status, WICK_OUT_OF_MEMORY);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(steps_of_held_inputs_run_once_and_allocate_once),
      cmocka_unit_test(a_fixed_buffer_serves_any_number_of_holds),
      cmocka_unit_test(a_hold_that_runs_out_of_memory_can_be_tried_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
