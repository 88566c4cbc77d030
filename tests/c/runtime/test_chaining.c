#include "support/fixture.h"
#include "support/heap.h"

static float ones[6] = {1, 1, 1, 1, 1, 1}, twos[6] = {2, 2, 2, 2, 2, 2};

static void assert_all(const wick_value *output, float wanted) {
  assert_true(count_elements(output) > 0);
  for (size_t i = 0; i < count_elements(output); i++)
    assert_true(((const float *)output->data)[i] == wanted);
}

// "forward" gives a + b and a * b.
static void run_forward(wick_session *session, wick_value a, wick_value b) {
  assert_ok(wick_session_run(session, NULL, (wick_value[]){a, b}, 2, NULL, 0, &error));
}

static void feed_back(wick_session *session, int rounds) {
  float a = 3, b = 2;
  run_forward(session, FLOATS(ones, 2, 3), FLOATS(twos, 2, 3));
  for (int i = 0; i < rounds; i++) {
    run_forward(session, *wick_session_output(session, 1), *wick_session_output(session, 0));
    float sum = a + b;
    b *= a;
    a = sum;
    assert_all(wick_session_output(session, 0), a);
    assert_all(wick_session_output(session, 1), b);
  }
}

TEST(outputs_go_round_and_allocate_once) {
  test_heap heap;
  heap_init(&heap);
  runner self = runner_of(METHODS, &heap.options);
  feed_back(self.session, 2);
  size_t calls = heap.calls;
  feed_back(self.session, 7);
  assert_int_equal(heap.calls, calls);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
}

TEST(outputs_go_round_in_a_fixed_buffer) {
  static char buffer[1 << 18];
  runner self = runner_of(METHODS, NULL);
  wick_session *session = NULL;
  wick_options options = {
      .size = sizeof options, .buffer = buffer, .buffer_size = sizeof buffer, .threads = 1};
  assert_ok(wick_session_open(self.model, &options, &session, &error));
  for (int i = 0; i < 300; i++) feed_back(session, 3);
  wick_session_close(session);
  runner_close(self);
}

TEST(a_fed_output_serves_later_runs_but_not_beside_a_newer_one) {
  static float rows[64 * 32];
  for (size_t i = 0; i < WICK_COUNT(rows); i++) rows[i] = 1;
  runner self = runner_of(METHODS, NULL);
  assert_ok(wick_session_run(self.session, "dynamic", &FLOATS(rows, 64, 32), 1, NULL, 0, &error));
  wick_value fed = FLOATS(wick_session_output(self.session, 0)->data, 2, 3);
  for (int i = 0; i < 3; i++) {
    run_forward(self.session, fed, FLOATS(ones, 2, 3));
    assert_all(wick_session_output(self.session, 0), 3);
  }
  wick_value both[] = {fed, *wick_session_output(self.session, 0)};
  assert_fails(wick_session_run(self.session, NULL, both, 2, NULL, 0, &error), WICK_BAD_ARGUMENT,
               "outputs of two of this session's runs");
  runner_close(self);
}

TEST(a_run_without_room_for_the_second_workspace_can_be_tried_again) {
  test_heap heap;
  heap_init(&heap);
  runner self = runner_of(METHODS, &heap.options);
  run_forward(self.session, FLOATS(ones, 2, 3), FLOATS(twos, 2, 3));
  wick_value fed[] = {*wick_session_output(self.session, 0), *wick_session_output(self.session, 1)};
  heap.refused_call = heap.calls + 1;
  assert_fails(wick_session_run(self.session, NULL, fed, 2, NULL, 0, &error), WICK_OUT_OF_MEMORY,
               "a run needs");
  run_forward(self.session, fed[0], fed[1]);
  assert_all(wick_session_output(self.session, 1), 6);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(outputs_go_round_and_allocate_once),
      cmocka_unit_test(outputs_go_round_in_a_fixed_buffer),
      cmocka_unit_test(a_fed_output_serves_later_runs_but_not_beside_a_newer_one),
      cmocka_unit_test(a_run_without_room_for_the_second_workspace_can_be_tried_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
