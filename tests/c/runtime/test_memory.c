#include "support/fixture.h"
#include "support/heap.h"

static float zeros[64 * 32];

static wick_status run_rows(runner self, int64_t rows) {
  return wick_session_run(self.session, "dynamic", &FLOATS(zeros, rows, 32), 1, NULL, 0, &error);
}

// Loads, opens and runs in two buffers, which end where their heap blocks do. `which` is a fixture,
// or else METHODS is run at each of its sizes.
static wick_status run_in_buffers(const wick_source *source, wick_options options,
                                  const size_t sizes[2], size_t offset, const fixture *which) {
  char *blocks[2] = {malloc(offset + sizes[0]), malloc(offset + sizes[1])};
  runner self = {0};
  options.buffer = blocks[0] + offset;
  options.buffer_size = sizes[0];
  wick_status status = wick_model_load(source, &options, &self.model, &error);
  options.buffer = blocks[1] + offset;
  options.buffer_size = sizes[1];
  if (status == WICK_OK) status = wick_session_open(self.model, &options, &self.session, &error);
  if (status == WICK_OK && which) assert_true(answers_right(self, which));
  for (int64_t rows = 0; status == WICK_OK && !which && rows <= 64; rows++)
    assert_ok(run_rows(self, rows));
  runner_close(self);
  free(blocks[0]);
  free(blocks[1]);
  return status;
}

static void check_measure(const fixture *which, size_t flags, size_t threads) {
  wick_source source = {.path = which ? which->path : METHODS};
  test_heap heap;
  heap_init(&heap);
  heap.options.flags = flags;
  heap.options.threads = threads;
  size_t sizes[2] = {0};
  assert_ok(wick_model_measure(&source, &heap.options, &sizes[0], &sizes[1], &error));
  assert_int_equal(heap.live_bytes, 0);
  heap.calls = 0;
  for (size_t offset = 0; offset < 64; offset++)
    assert_ok(run_in_buffers(&source, heap.options, sizes, offset, which));
  for (size_t i = 0; i < 2; i++) {
    size_t less[2] = {sizes[0], sizes[1]};
    for (less[i] -= 65; less[i] > 0; less[i] = less[i] * 7 / 8) {
      assert_fails(run_in_buffers(&source, heap.options, less, 1, which), WICK_OUT_OF_MEMORY,
                   "too small; wick_model_measure gives the size");
    }
  }
  assert_int_equal(heap.calls, 0);  // a buffer comes before an allocator
}

TEST(measured_sizes_are_enough_at_any_alignment_and_tight) {
  for (int i = 0; i <= FIXTURE_COUNT; i++) {
    check_measure(i < FIXTURE_COUNT ? &fixtures[i] : NULL, 0, 3);
    check_measure(i < FIXTURE_COUNT ? &fixtures[i] : NULL, WICK_NO_OPTIMIZE, 1);
  }
}

TEST(measuring_works_in_a_buffer_and_takes_less_than_running) {
  static char buffer[1 << 20];
  wick_source source = {.path = fixtures[CNN].path};
  size_t sizes[2] = {0}, again[2] = {0};
  test_heap heap;
  heap_init(&heap);
  assert_ok(wick_model_measure(&source, &heap.options, &sizes[0], &sizes[1], &error));
  assert_true(heap.peak_bytes < sizes[0] - WICK_ALIGNMENT);
  heap.options.buffer = buffer;
  heap.options.buffer_size = sizeof buffer;
  assert_ok(wick_model_measure(&source, &heap.options, &again[0], &again[1], &error));
  assert_memory_equal(sizes, again, sizeof sizes);
}

TEST(a_session_may_not_share_the_model_s_buffer) {
  static char buffer[1 << 20];
  wick_options options = {.size = sizeof options, .buffer = buffer, .buffer_size = sizeof buffer};
  runner self = {0};
  assert_ok(wick_model_load(&(wick_source){.path = METHODS}, &options, &self.model, &error));
  assert_fails(wick_session_open(self.model, &options, &self.session, &error), WICK_BAD_ARGUMENT,
               "overlaps the model's");
  runner_close(self);
}

TEST(a_repeated_run_allocates_nothing) {
  test_heap heap;
  heap_init(&heap);
  heap.options.threads = 2;
  for (int i = 0; i < FIXTURE_COUNT; i++) {
    runner self = runner_of(fixtures[i].path, &heap.options);
    assert_true(answers_right(self, &fixtures[i]));
    size_t calls = heap.calls;
    assert_true(answers_right(self, &fixtures[i]));
    assert_int_equal(heap.calls, calls);
    runner_close(self);
  }
}

TEST(a_dynamic_method_grows_on_demand_and_survives_a_refusal) {
  test_heap heap;
  heap_init(&heap);
  runner self = runner_of(METHODS, &heap.options);
  assert_ok(run_rows(self, 2));
  heap.refused_call = heap.calls + 1;
  assert_fails(run_rows(self, 64), WICK_OUT_OF_MEMORY, "a run needs");
  assert_ok(run_rows(self, 2));
  assert_ok(run_rows(self, 64));
  size_t calls = heap.calls;
  for (int64_t rows = 64; rows >= 0; rows--) assert_ok(run_rows(self, rows));
  assert_int_equal(heap.calls, calls);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
}

enum { LARGE = 1024, MEDIUM = 480, SMALL = 8, LITTLE_BYTES = 1 << 18 };
static const char *const square_methods[] = {"forward", "branch"};

// Also reads the whole output, which must still be there.
static void run_square(runner self, const char *method, int64_t length, int times) {
  static float x[LARGE];
  for (int i = 0; i < LARGE; i++) x[i] = (float)(i % 7 + 1);
  for (; times > 0; times--) {
    assert_ok(wick_session_run(self.session, method, &FLOATS(x, length), 1, NULL, 0, &error));
    const float *y = wick_session_output(self.session, 0)->data;
    float added = method == square_methods[1];
    int64_t wrong = 0;
    for (int64_t i = 0; i < length * length; i++)
      wrong += y[i] != x[i / length] * x[i % length] + added;
    assert_int_equal(wrong, 0);
  }
}

TEST(a_large_input_s_memory_goes_back_and_repeated_runs_take_none) {
  for (int i = 0; i < 4; i++) {
    const char *large = square_methods[i / 2], *small = square_methods[i % 2];
    test_heap heap;
    heap_init(&heap);
    runner self = runner_of(FIXTURES "squares.pte", &heap.options);
    size_t before = heap.live_bytes;
    run_square(self, large, LARGE, 1);
    size_t peak = heap.live_bytes - before;
    const int64_t lengths[] = {MEDIUM, SMALL};
    for (size_t j = 0; j < WICK_COUNT(lengths); j++) {
      run_square(self, small, lengths[j], 1);
      size_t calls = heap.calls;
      run_square(self, small, lengths[j], 4);
      assert_int_equal(heap.calls, calls);
      assert_true(heap.live_bytes - before < peak);
    }
    assert_true(heap.live_bytes - before <= (large == small ? peak / 4 : 4 << 20));
    runner_close(self);
    assert_int_equal(heap.live_bytes, 0);
  }
}

TEST(sizes_that_alternate_stop_allocating_and_still_give_back_in_the_end) {
  for (int i = 0; i < 6; i++) {
    const char *method = square_methods[i % 2];
    int between = (const int[]){1, 5, 100}[i / 2];
    test_heap heap;
    heap_init(&heap);
    runner self = runner_of(FIXTURES "squares.pte", &heap.options);
    size_t before = heap.live_bytes, calls = 0;
    for (int round = 0; round < 8; round++) {
      if (round == 5) calls = heap.calls;
      run_square(self, method, LARGE, 1);
      run_square(self, method, SMALL, between);
    }
    assert_int_equal(heap.calls, calls);
    run_square(self, method, SMALL, 3 * between + 4);
    assert_true(heap.live_bytes - before < LITTLE_BYTES);
    runner_close(self);
  }
}

TEST(a_small_run_succeeds_without_the_smaller_memory) {
  test_heap heap;
  heap_init(&heap);
  runner self = runner_of(FIXTURES "squares.pte", &heap.options);
  run_square(self, "forward", LARGE, 1);
  heap.refused_call = heap.calls + 1;
  run_square(self, "forward", SMALL, 8);
  assert_int_equal(heap.calls, heap.refused_call);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
}

// The first session finds the limit. The second also has a run that prepares to shrink.
TEST(the_smaller_memory_never_makes_a_run_exceed_the_limit) {
  test_heap heap;
  heap_init(&heap);
  runner self = runner_of(FIXTURES "squares.pte", &heap.options);
  for (int small_runs = 0; small_runs < 2; small_runs++) {
    wick_session_close(self.session);
    size_t before = heap.live_bytes;
    assert_ok(wick_session_open(self.model, &heap.options, &self.session, &error));
    run_square(self, square_methods[1], 640, 1);
    run_square(self, square_methods[1], 256, small_runs);
    run_square(self, square_methods[0], LARGE, 1);
    heap.options.memory_limit = heap.live_bytes - before;
  }
  runner_close(self);
}

// False once the refused call lies past the last.
static bool check_refusal(const fixture *which, size_t flags, size_t call) {
  wick_source source = {.path = which ? which->path : METHODS};
  test_heap heap;
  heap_init(&heap);
  heap.refused_call = call;
  heap.options.flags = flags;
  heap.options.threads = 2;
  runner self = {0};
  size_t sizes[2];
  wick_status status = wick_model_measure(&source, &heap.options, &sizes[0], &sizes[1], &error);
  if (status == WICK_OK) status = wick_model_load(&source, &heap.options, &self.model, &error);
  if (status == WICK_OK)
    status = wick_session_open(self.model, &heap.options, &self.session, &error);
  bool was_refused = heap.calls >= call;
  if (was_refused) assert_fails(status, WICK_OUT_OF_MEMORY, "out of memory");
  assert_int_equal(self.session == NULL, was_refused);
  runner_close(self);
  assert_int_equal(heap.live_bytes, 0);
  return was_refused;
}

TEST(each_allocation_may_fail_without_a_leak) {
  for (int i = 0; i <= FIXTURE_COUNT; i++) {
    for (size_t flags = 0; flags <= WICK_NO_OPTIMIZE; flags++) {
      size_t call = 1;
      while (check_refusal(i < FIXTURE_COUNT ? &fixtures[i] : NULL, flags, call)) call++;
      assert_true(call > 10);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(measured_sizes_are_enough_at_any_alignment_and_tight),
      cmocka_unit_test(measuring_works_in_a_buffer_and_takes_less_than_running),
      cmocka_unit_test(a_session_may_not_share_the_model_s_buffer),
      cmocka_unit_test(a_repeated_run_allocates_nothing),
      cmocka_unit_test(a_dynamic_method_grows_on_demand_and_survives_a_refusal),
      cmocka_unit_test(a_large_input_s_memory_goes_back_and_repeated_runs_take_none),
      cmocka_unit_test(sizes_that_alternate_stop_allocating_and_still_give_back_in_the_end),
      cmocka_unit_test(a_small_run_succeeds_without_the_smaller_memory),
      cmocka_unit_test(the_smaller_memory_never_makes_a_run_exceed_the_limit),
      cmocka_unit_test(each_allocation_may_fail_without_a_leak),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
