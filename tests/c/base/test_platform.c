#include <stdio.h>
#ifndef _WIN32
#include <utime.h>
#endif

#include "base/digest.h"
#include "base/file_copy.h"
#include "support/fixture.h"

// In the working folder.
#define NAME "wick-t\u00e9st \u6a21\u578b \U0001F56F.pte"

static void write_file(const uint8_t *bytes, size_t size) {
#ifdef _WIN32
  FILE *file = _wfopen(L"" NAME, L"wb");
#else
  FILE *file = fopen(NAME, "wb");
#endif
  REQUIRE(file);
  assert_int_equal(fwrite(bytes, 1, size, file), size);
  fclose(file);
}

static void remove_file(void) {
#ifdef _WIN32
  assert_int_equal(_wremove(L"" NAME), 0);
#else
  assert_int_equal(remove(NAME), 0);
#endif
}

TEST(a_mapped_file_of_any_name_outlasts_the_release_of_its_pages) {
  static uint8_t bytes[100000];
  for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)random_bits();
  write_file(bytes, sizeof bytes);
  wick_bytes file, again;
  assert_ok(wick_platform_map(NAME, &file, &error));
  assert_ok(wick_platform_map(NAME, &again, &error));
  wick_platform_unmap(again);
  assert_int_equal(file.size, sizeof bytes);
  assert_memory_equal(file.data, bytes, sizeof bytes);
  wick_platform_release_pages((wick_bytes){file.data + 5, file.size - 9});
  assert_memory_equal(file.data, bytes, sizeof bytes);
  wick_platform_unmap(file);

  write_file(bytes, 0);  // which Windows refuses while anything still maps the file
  assert_ok(wick_platform_map(NAME, &file, &error));
  assert_int_equal(file.size, 0);
  remove_file();
  assert_fails(wick_platform_map(NAME, &file, &error), WICK_IO_ERROR, NAME ": No such file");
#ifdef _WIN32
  assert_fails(wick_platform_map("caf\xe9.pte", &file, &error), WICK_IO_ERROR, "is not UTF-8");
#endif
}

enum { LONG_FILE = (17 << 20) + 5 };

static uint8_t *write_long_file(void) {
  uint8_t *bytes = malloc(LONG_FILE);
  REQUIRE(bytes);
  for (size_t i = 0; i < LONG_FILE; i++) bytes[i] = (uint8_t)(i ^ i >> 9 ^ i >> 17);
  write_file(bytes, LONG_FILE);
  return bytes;
}

TEST(a_copy_outlasts_its_file_and_loses_only_what_is_discarded) {
  uint8_t *bytes = write_long_file();
  wick_bytes copy;
  uint64_t digest = 1;
  assert_ok(wick_file_copy(NAME, (wick_copy_request){.digest = &digest}, &copy, &error));
  write_file(bytes, 1);
  remove_file();
  assert_int_equal(copy.size, LONG_FILE);
  assert_true(memcmp(copy.data, bytes, LONG_FILE) == 0);
  assert_true(digest == wick_digest(0, copy));
  wick_platform_discard_pages((wick_bytes){copy.data + 5, LONG_FILE - 105});
  assert_memory_equal(copy.data, bytes, 5);
  assert_memory_equal(copy.data + LONG_FILE - 100, bytes + LONG_FILE - 100, 100);
  wick_file_copy_free(copy);
  free(bytes);
}

#ifndef _WIN32  // where nothing can write to a file that is being read
static int rewrite_file(void *size) {
  static uint8_t zeros[LONG_FILE + 1];
  if (*(size_t *)size) write_file(zeros, *(size_t *)size);
  *(size_t *)size = 0;
  return 0;
}

TEST(a_file_that_changes_while_it_is_copied_is_refused) {
  static const size_t sizes[] = {1, LONG_FILE, LONG_FILE + 1};
  for (size_t i = 0; i < WICK_COUNT(sizes); i++) {
    free(write_long_file());
    assert_int_equal(utime(NAME, &(struct utimbuf){1, 1}), 0);  // a file system's clock is coarse
    size_t size = sizes[i];
    wick_threads threads = {
        .hook.workers = 1,
        .cancel = &(wick_cancel){.should_cancel = rewrite_file, .context = &size}};
    wick_bytes copy;
    assert_fails(wick_file_copy(NAME, (wick_copy_request){.threads = &threads}, &copy, &error),
                 WICK_IO_ERROR, NAME ": it changed while it was being read");
    assert_null(copy.data);
  }
  remove_file();
}
#endif

TEST(zeroing_keeps_to_its_range) {
  enum { SIZE = 3 << 20, HEAD = 77, TAIL = 5001 };
  uint8_t *block = wick_platform_allocator.allocate(NULL, SIZE);
  REQUIRE(block);
  memset(block, 1, SIZE);
  wick_platform_zero(block + HEAD, SIZE - HEAD - TAIL);
  size_t wrong = 0;
  for (size_t i = 0; i < SIZE; i++) wrong += block[i] != (i < HEAD || i >= SIZE - TAIL);
  assert_int_equal(wrong, 0);
  wick_platform_allocator.release(NULL, block, SIZE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mapped_file_of_any_name_outlasts_the_release_of_its_pages),
      cmocka_unit_test(a_copy_outlasts_its_file_and_loses_only_what_is_discarded),
#ifndef _WIN32
      cmocka_unit_test(a_file_that_changes_while_it_is_copied_is_refused),
#endif
      cmocka_unit_test(zeroing_keeps_to_its_range),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
