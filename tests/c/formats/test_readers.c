// The readers alone, which are quick enough to meet every byte changed in many ways.
#include "formats/bpte.h"
#include "formats/pte.h"
#include "import/delegates.h"
#include "support/fixture.h"
#include "support/heap.h"
#include "support/refusal.h"

#define RELEASES FIXTURES "../../releases/"
#define RARE FIXTURES "rare/fields.pte"

static const char *const paths[] = {
    RARE,
    FIXTURES "native.pte",
    FIXTURES "vulkan.pte",
    FIXTURES "cnn_external.ptd",
    FIXTURES "dynamic_int8_xnnpack.pte",
    RELEASES "0.4/cnn.xnnpack.pte",
    RELEASES "1.0/rows.bpte",
};

static wick_status read_any(wick_bytes file) {
  test_heap heap;
  heap_init(&heap);
  wick_arena *arena = NULL;
  wick_status status = wick_arena_open(&heap.options, &arena, &error);
  if (status != WICK_OK) return status;
  if (wick_bytes_have(file, 4, "FT01")) {
    status = wick_ptd_read(file, arena, &(const wick_named_data *){NULL}, &error);
  } else {
    status = wick_import_read_file(file, arena, &(wick_pte){0}, &error);
    if (status == WICK_OK && wick_is_bpte(file))
      status = wick_bpte_read(file, arena, &(wick_bpte){0}, &error);
  }
  wick_arena_free(arena);
  assert_int_equal(heap.live_bytes, 0);
  return status;
}

static bool is_refused(const uint8_t *bytes, size_t size) {
  error.message[0] = '\0';
  wick_status status = read_any((wick_bytes){bytes, size});
  if (status == WICK_OK) return false;
  assert_in_range(status, WICK_BAD_FILE, WICK_UNSUPPORTED);
  assert_true(error.message[0]);
  return true;
}

TEST(every_byte_and_word_may_be_wrong) {
  for (size_t i = 0; i < WICK_COUNT(paths); i++) {
    size_t size = 0, refusals = 0;
    uint8_t *bytes = read_file(paths[i], &size);
    for (size_t at = 0; at + 8 <= size; at++) {
      uint8_t sound[8];
      memcpy(sound, bytes + at, sizeof sound);
      const int changes[] = {0, 0x7F, 0xFF, sound[0] + 1, sound[0] - 1, sound[0] + 4, sound[0] - 4};
      for (size_t k = 0; k < (at % 4 && !sound[0] ? 2 : WICK_COUNT(changes)); k++) {
        bytes[at] = (uint8_t)changes[k];
        if (bytes[at] != sound[0]) refusals += is_refused(bytes, size);
      }
      if (at % 4 == 0) refusals += is_refused((uint8_t *)memset(bytes + at, 0xFF, 8) - at, size);
      memcpy(bytes + at, sound, sizeof sound);
    }
    assert_true(refusals > 100 && !is_refused(bytes, size));
    free(bytes);
  }
}

TEST(every_request_for_memory_may_fail) {
  for (size_t i = 0; i < WICK_COUNT(paths); i++) {
    size_t size = 0;
    uint8_t *bytes = read_file(paths[i], &size);
    for (refused_request = 1;; refused_request++) {
      arena_requests = 0;
      wick_status status = read_any((wick_bytes){bytes, size});
      if (arena_requests < refused_request) break;
      assert_fails(status, WICK_OUT_OF_MEMORY, "out of memory");
    }
    assert_true(refused_request > 3);
    refused_request = 0;
    free(bytes);
  }
}

TEST(rare_fields_mean_what_the_schemas_say) {
  size_t size = 0;
  uint8_t *bytes = read_file(RARE, &size);
  wick_arena *arena = NULL;
  wick_pte pte;
  assert_ok(wick_heap_arena_open(&arena, &error));
  assert_ok(wick_import_read_file((wick_bytes){bytes, size}, arena, &pte, &error));
  const wick_pte_method *method = pte.methods;
  const wick_pte_value *values = method->values;
  assert_same(*(float *)values[1].tensor->tensor.data, 3);
  assert_same(*(float *)values[2].tensor->tensor.data, 5);  // from the second store
  assert_int_equal(method->instructions[0].target, method->instruction_count - 1);

  wick_pte_indices args = method->instructions[1].args;
  assert_int_equal(args.count, 6);
  assert_int_equal(values[values[args.at[0]].items.at[0]].kind, WICK_PTE_NULL);  // though named
  assert_int_equal(values[args.at[0]].items.at[1], 0);
  assert_true(values[args.at[1]].literals.at[0].integer &&
              !values[args.at[1]].literals.at[1].integer);
  assert_int_equal(values[args.at[2]].integer, WICK_UINT32);
  assert_string_equal(values[args.at[3]].string, "tanh");
  assert_int_equal(values[args.at[4]].kind, WICK_PTE_NULL);
  assert_int_equal(values[args.at[5]].tensor->tensor.dtype, WICK_UINT16);
  assert_int_equal(values[method->instructions[2].args.at[1]].kind, WICK_PTE_BOOL);
  assert_int_equal(values[method->instructions[3].args.at[1]].kind, WICK_PTE_DOUBLE);
  wick_arena_free(arena);
  free(bytes);
}

TEST(keys_of_one_hash_are_told_apart) {
  wick_named_entry entries[] = {{.key = "a", .same_hash = -1}, {.key = "b", .same_hash = 0}};
  wick_named_data data = {.entries = entries, .count = 2};
  wick_arena *arena = NULL;
  assert_ok(wick_heap_arena_open(&arena, &error));
  REQUIRE(wick_table_init(&data.by_hash, arena, 2));
  wick_table_set(&data.by_hash, wick_hash_text("a"), 1);
  wick_table_set(&data.by_hash, wick_hash_text("c"), 1);
  assert_ptr_equal(wick_named_data_find(&data, "a"), entries);
  assert_null(wick_named_data_find(&data, "c"));
  wick_arena_free(arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_byte_and_word_may_be_wrong),
      cmocka_unit_test(every_request_for_memory_may_fail),
      cmocka_unit_test(rare_fields_mean_what_the_schemas_say),
      cmocka_unit_test(keys_of_one_hash_are_told_apart),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
