#include "base/table.h"
#include "support/fixture.h"

TEST(a_full_table_finds_its_keys_and_no_others) {
  wick_arena *arena = NULL;
  assert_ok(wick_heap_arena_open(&arena, &error));
  wick_table table;
  for (uint64_t capacity = 0; capacity < 100; capacity++) {
    assert_true(wick_table_init(&table, arena, capacity));
    for (uint64_t i = 0; i < capacity; i++) wick_table_set(&table, i << 40, 7);
    for (uint64_t i = 0; i < capacity; i += 2) wick_table_set(&table, i << 40, (int32_t)i);
    for (uint64_t i = 0; i < capacity; i++) {
      assert_int_equal(wick_table_get(&table, i << 40), i % 2 ? 7 : i);
    }
    assert_int_equal(wick_table_get(&table, 1), -1);
  }
  assert_false(wick_table_init(&table, arena, SIZE_MAX));
  wick_arena_free(arena);
}

TEST(hashes_are_the_published_ones) {
  assert_int_equal(wick_hash_text("a"), 0xAF63DC4C8601EC8Cu);
  assert_int_equal(wick_mix(0x9E3779B97F4A7C15u), 0xE220A8397B1DCDAFu);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_full_table_finds_its_keys_and_no_others),
      cmocka_unit_test(hashes_are_the_published_ones),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
