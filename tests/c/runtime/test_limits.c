// The memory limit, and cancelling.
#include "runtime/session.h"
#include "support/fixture.h"
#include "support/heap.h"
#include "wick/op.h"

static int count_down(void *polls_left) { return (*(int64_t *)polls_left)-- == 0; }

static wick_status run_rows(runner self, int64_t rows) {
  static float zeros[64 * 32];
  return wick_session_run(self.session, "dynamic", &FLOATS(zeros, rows, 32), 1, NULL, 0, &error);
}

TEST(a_load_stays_within_the_limit_or_says_so) {
  const wick_source source = {.path = fixtures[CNN].path};
  wick_model *model = NULL;
  test_heap heap;
  heap_init(&heap);
  assert_ok(wick_model_load(&source, &heap.options, &model, &error));
  wick_model_close(model);
  size_t needed = heap.options.memory_limit = heap.peak_bytes;
  assert_ok(wick_model_load(&source, &heap.options, &model, &error));
  wick_model_close(model);
  for (size_t limit = needed - 1; limit > 0; limit = limit * 7 / 8) {
    heap.options.memory_limit = limit;
    heap.peak_bytes = 0;
    assert_fails(wick_model_load(&source, &heap.options, &model, &error), WICK_OUT_OF_MEMORY,
                 "the memory limit of");
    assert_true(heap.peak_bytes <= limit && heap.live_bytes == 0);
  }
}

TEST(a_session_refuses_only_the_runs_that_exceed_its_limit) {
  runner self = {0};
  test_heap heap;
  heap_init(&heap);
  assert_ok(wick_model_load(&(wick_source){.path = METHODS}, NULL, &self.model, &error));
  assert_ok(wick_session_open(self.model, &heap.options, &self.session, &error));
  assert_ok(run_rows(self, 2));
  wick_session_close(self.session);
  heap.options.memory_limit = heap.peak_bytes;
  assert_ok(wick_session_open(self.model, &heap.options, &self.session, &error));
  assert_fails(run_rows(self, 64), WICK_OUT_OF_MEMORY, "the memory limit of");
  assert_ok(run_rows(self, 2));
  runner_close(self);
}

// With rounds of one item, every job can be cut anywhere.
TEST(a_run_can_be_cancelled_at_every_question) {
  for (int i = 0; i < 2 * FIXTURE_COUNT; i++) {
    int64_t polls_left = -1, cancelled = 0;
    wick_options options = {.size = sizeof options,
                            .threads = 2,
                            .flags = i % 2 ? WICK_NO_OPTIMIZE : 0,
                            .should_cancel = count_down,
                            .cancel_context = &polls_left};
    runner self = runner_of(fixtures[i / 2].path, &options);
    self.session->cpu.threads.cancel->round_cycles = 1;
    wick_value input = wick_model_method(self.model, 0)->inputs[0];
    input.data = calloc(count_elements(&input), sizeof(float));
    for (;; cancelled++) {
      polls_left = cancelled;
      wick_status status = wick_session_run(self.session, NULL, &input, 1, NULL, 0, &error);
      if (polls_left >= 0) break;
      assert_fails(status, WICK_CANCELLED, "cancelled by the caller");
      assert_true(polls_left == -1 && !wick_session_output(self.session, 0));
      assert_true(answers_right(self, &fixtures[i / 2]));
    }
    assert_true(cancelled > 10);
    free(input.data);
    runner_close(self);
  }
}

TEST(a_load_can_be_cancelled_while_it_folds_constants) {
  int64_t polls_left = 0;
  wick_options options = {
      .size = sizeof options, .should_cancel = count_down, .cancel_context = &polls_left};
  wick_model *model = NULL;
  assert_fails(
      wick_model_load(&(wick_source){.path = FIXTURES "static_int8.pte"}, &options, &model, &error),
      WICK_CANCELLED, "cancelled by the caller");
  assert_null(model);
}

// The sum of 2^40 ones, which take four bytes.
TEST(one_long_call_is_cancelled_in_its_middle) {
  int64_t polls_left = 1;
  wick_options options = {.size = sizeof options,
                          .threads = 1,
                          .should_cancel = count_down,
                          .cancel_context = &polls_left};
  wick_value args[] = {
      FLOATS(&(float){1}, 1 << 16, 1 << 24),
      {.kind = WICK_KIND_LIST, .integer = 1, .data = &(wick_value){.kind = WICK_KIND_INT}},
      {.kind = WICK_KIND_BOOL},
      {.kind = WICK_KIND_NONE}};
  args[0].strides = SIZES(0, 0);
  wick_caller *caller = NULL;
  assert_ok(wick_caller_open(&options, &caller, &error));
  assert_fails(wick_caller_run(caller, "aten::sum.IntList_out", args, 4, NULL, 0, &error),
               WICK_CANCELLED, "aten::sum.IntList_out: cancelled");
  wick_caller_close(caller);
}

TEST(options_of_an_earlier_size_end_before_the_limit) {
  wick_options options = {.size = offsetof(wick_options, memory_limit), .memory_limit = 1};
  runner_close(runner_of(METHODS, &options));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_load_stays_within_the_limit_or_says_so),
      cmocka_unit_test(a_session_refuses_only_the_runs_that_exceed_its_limit),
      cmocka_unit_test(a_run_can_be_cancelled_at_every_question),
      cmocka_unit_test(a_load_can_be_cancelled_while_it_folds_constants),
      cmocka_unit_test(one_long_call_is_cancelled_in_its_middle),
      cmocka_unit_test(options_of_an_earlier_size_end_before_the_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
