#include "runtime/allocations.h"
#include "support/fixture.h"

static void check_placement(const wick_slots *slots) {
  for (int32_t i = 0; i < slots->count; i++) {
    wick_need a = slots->needs[i];
    int64_t start = slots->slots[i].offset;
    if (a.bytes == 0) continue;
    assert_true(start >= 0 && start % WICK_ALIGNMENT == 0 && start + a.bytes <= slots->total_bytes);
    for (int32_t j = 0; j < i; j++) {
      wick_need b = slots->needs[j];
      int64_t other = slots->slots[j].offset;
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

static wick_arena *open_slots(wick_slots *slots, int32_t count, int32_t times) {
  wick_arena *arena = NULL;
  assert_ok(wick_heap_arena_open(&arena, &error));
  REQUIRE(wick_slots_init(slots, arena, count, times));
  return arena;
}

TEST(live_blocks_never_overlap_as_needs_change) {
  for (int trial = 0; trial < 1000; trial++) {
    wick_slots slots;
    int32_t count = (int32_t)random_between(1, 80), times = (int32_t)random_between(1, 30);
    wick_arena *arena = open_slots(&slots, count, times);
    for (int32_t i = 0; i < count; i++) slots.needs[i] = random_need(times);
    for (int change = 0; change < 4; change++) {
      wick_slots_place(&slots);
      check_placement(&slots);
      slots.needs[random_between(0, count - 1)] = random_need(times);
    }
    wick_arena_free(arena);
  }
}

TEST(a_chain_takes_two_blocks_and_stays_put_as_it_shrinks) {
  wick_slots slots;
  wick_arena *arena = open_slots(&slots, 20, 21);
  for (int64_t bytes = 1024; bytes > 0; bytes /= 4) {
    for (int32_t i = 0; i < 20; i++) slots.needs[i] = (wick_need){bytes, i, i + 1};
    wick_slots_place(&slots);
    assert_int_equal(slots.total_bytes, 2048);
    assert_int_equal(slots.slots[19].offset, 1024);
  }
  wick_arena_free(arena);
}

TEST(blocks_stay_apart_among_more_gaps_than_are_kept) {
  enum { COUNT = 3000 };
  wick_slots slots;
  wick_arena *arena = open_slots(&slots, COUNT, 4);
  for (int32_t i = 0; i < COUNT; i++)
    slots.needs[i] = (wick_need){random_between(1, 1000), i % 3 == 2 ? 2 : 0, i % 3 ? 3 : 1};
  wick_slots_place(&slots);
  check_placement(&slots);
  wick_arena_free(arena);
}

TEST(an_impossible_total_saturates) {
  wick_slots slots;
  wick_arena *arena = open_slots(&slots, 40, 2);
  for (int32_t i = 0; i < 40; i++) slots.needs[i] = (wick_need){WICK_HUGE / 2, 0, 1};
  wick_slots_place(&slots);
  assert_int_equal(slots.total_bytes, WICK_HUGE);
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
