#include "runtime/allocations.h"
#include "support/fixture.h"

static void check_placement(const wick_allocations *allocations) {
  for (int32_t i = 0; i < allocations->count; i++) {
    wick_need a = allocations->needs[i];
    int64_t start = allocations->allocations[i].offset;
    if (a.bytes == 0) continue;
    assert_true(start >= 0 && start % WICK_ALIGNMENT == 0 &&
                start + a.bytes <= allocations->total_bytes);
    for (int32_t j = 0; j < i; j++) {
      wick_need b = allocations->needs[j];
      int64_t other = allocations->allocations[j].offset;
      if (b.bytes == 0 || a.last < b.first || b.last < a.first) continue;
      assert_true(start + a.bytes <= other || other + b.bytes <= start);
    }
  }
}

static wick_need random_need(int32_t times) {
  int32_t first = (int32_t)random_between(0, times - 1);
  int64_t bytes = random_between(0, (int64_t)1 << random_between(0, 12));
  return (wick_need){bytes, first, (int32_t)random_between(first, times - 1)};
}

static wick_arena *open_allocations(wick_allocations *allocations, int32_t count, int32_t times) {
  wick_arena *arena = NULL;
  assert_ok(wick_heap_arena_open(&arena, &error));
  REQUIRE(wick_allocations_init(allocations, arena, count, times));
  return arena;
}

TEST(live_blocks_never_overlap_as_needs_change) {
  for (int trial = 0; trial < 1000; trial++) {
    wick_allocations allocations;
    int32_t count = (int32_t)random_between(1, 80), times = (int32_t)random_between(1, 30);
    wick_arena *arena = open_allocations(&allocations, count, times);
    for (int32_t i = 0; i < count; i++) allocations.needs[i] = random_need(times);
    for (int change = 0; change < 4; change++) {
      wick_allocations_place(&allocations);
      check_placement(&allocations);
      allocations.needs[random_between(0, count - 1)] = random_need(times);
    }
    wick_arena_free(arena);
  }
}

TEST(a_chain_takes_two_blocks_and_stays_put_as_it_shrinks) {
  wick_allocations allocations;
  wick_arena *arena = open_allocations(&allocations, 20, 21);
  for (int64_t bytes = 1024; bytes > 0; bytes /= 4) {
    for (int32_t i = 0; i < 20; i++) allocations.needs[i] = (wick_need){bytes, i, i + 1};
    wick_allocations_place(&allocations);
    assert_int_equal(allocations.total_bytes, 2048);
    assert_int_equal(allocations.allocations[19].offset, 1024);
  }
  wick_arena_free(arena);
}

TEST(blocks_stay_apart_among_more_gaps_than_are_kept) {
  enum { COUNT = 3000 };
  wick_allocations allocations;
  wick_arena *arena = open_allocations(&allocations, COUNT, 4);
  for (int32_t i = 0; i < COUNT; i++)
    allocations.needs[i] = (wick_need){random_between(1, 1000), i % 3 == 2 ? 2 : 0, i % 3 ? 3 : 1};
  wick_allocations_place(&allocations);
  check_placement(&allocations);
  wick_arena_free(arena);
}

TEST(an_impossible_total_saturates) {
  wick_allocations allocations;
  wick_arena *arena = open_allocations(&allocations, 40, 2);
  for (int32_t i = 0; i < 40; i++) allocations.needs[i] = (wick_need){WICK_HUGE / 2, 0, 1};
  wick_allocations_place(&allocations);
  assert_int_equal(allocations.total_bytes, WICK_HUGE);
  wick_arena_free(arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(live_blocks_never_overlap_as_needs_change),
      cmocka_unit_test(a_chain_takes_two_blocks_and_stays_put_as_it_shrinks),
      cmocka_unit_test(blocks_stay_apart_among_more_gaps_than_are_kept),
      cmocka_unit_test(an_impossible_total_saturates),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
