#include "formats/flat.h"
#include "support/test.h"

// A table of a 16-bit number, an absent field and a string.
static const uint8_t sample[] = {
    16, 0, 0,  0,                              // the root
    10, 0, 12, 0, 4,   0,   0, 0, 8, 0, 0, 0,  // its vtable
    12, 0, 0,  0, 1,   2,   0, 0, 4, 0, 0, 0,  // the table
    2,  0, 0,  0, 'h', 'i', 0,
};

TEST(fields_are_read_or_absent) {
  wick_flat flat;
  wick_flat_table table = wick_flat_open(&flat, (wick_bytes){sample, sizeof sample});
  assert_int_equal(wick_flat_uint(table, 0, 2), 0x201);
  assert_string_equal(wick_flat_string(table, 2), "hi");
  assert_string_equal(wick_flat_string(table, 1), "");
  assert_int_equal(wick_flat_uint(wick_flat_child(table, 9), 0, 8), 0);
  assert_false(flat.is_damaged);
  assert_int_equal(wick_flat_uint_at(wick_flat_scalars(table, 2, 1), 2), 0);
  assert_true(flat.is_damaged);
}

TEST(every_cut_is_noticed) {
  for (size_t size = 0; size < sizeof sample; size++) {
    wick_flat flat;
    assert_string_equal(wick_flat_string(wick_flat_open(&flat, (wick_bytes){sample, size}), 2), "");
    assert_true(flat.is_damaged);
  }
}

TEST(one_vector_cannot_be_opened_without_end) {
  wick_flat flat;
  wick_flat_table table = wick_flat_open(&flat, (wick_bytes){sample, sizeof sample});
  for (int i = 0; i < 1000; i++) wick_flat_string(table, 2);
  assert_true(flat.is_damaged);
}

TEST(slices_do_not_wrap_around) {
  wick_bytes whole = {sample, sizeof sample}, part;
  assert_true(wick_bytes_slice(whole, sizeof sample, 0, &part));
  assert_false(wick_bytes_slice(whole, 1, UINT64_MAX, &part));
  assert_false(wick_bytes_slice(whole, UINT64_MAX, 2, &part));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(fields_are_read_or_absent),
      cmocka_unit_test(every_cut_is_noticed),
      cmocka_unit_test(one_vector_cannot_be_opened_without_end),
      cmocka_unit_test(slices_do_not_wrap_around),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
