// Each call that saving a conversation makes to the system fails in turn.
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "support/fixture.h"
#include "wick/llm.h"

static int calls, failing_call;

static bool fails(void) {
  errno = ENOSPC;
  return ++calls == failing_call;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
FILE *__real_fopen(const char *path, const char *mode);
size_t __real_fwrite(const void *data, size_t size, size_t count, FILE *stream);
int __real_fflush(FILE *stream);
int __real_fsync(int descriptor);
int __real_fclose(FILE *stream);
int __real_rename(const char *from, const char *to);

FILE *__wrap_fopen(const char *path, const char *mode) {
  return fails() ? NULL : __real_fopen(path, mode);
}
size_t __wrap_fwrite(const void *data, size_t size, size_t count, FILE *stream) {
  return __real_fwrite(data, size, fails() ? count / 2 : count, stream);
}
int __wrap_fflush(FILE *stream) { return fails() ? EOF : __real_fflush(stream); }
int __wrap_fsync(int descriptor) { return fails() ? -1 : __real_fsync(descriptor); }
int __wrap_fclose(FILE *stream) { return __real_fclose(stream) != 0 || fails() ? EOF : 0; }
int __wrap_rename(const char *from, const char *to) {
  return fails() ? -1 : __real_rename(from, to);
}
// NOLINTEND(bugprone-reserved-identifier)

static size_t restored_count(wick_llm *llm, const char *path) {
  size_t count = 0;
  assert_ok(wick_llm_restore(llm, &(wick_source){.path = path}, &error));
  wick_llm_tokens(llm, &count);
  return count;
}

TEST(the_earlier_file_stays_and_no_partial_one_is_left) {
  char path[] = "saving-XXXXXX", pattern[sizeof path + 1];
  close(mkstemp(path));
  snprintf(pattern, sizeof pattern, "%s*", path);
  wick_model *model = NULL;
  wick_llm *llm = NULL;
  assert_ok(
      wick_model_load(&(wick_source){.path = FIXTURES "text/attention.pte"}, NULL, &model, &error));
  assert_ok(wick_llm_open(model, NULL, NULL, &llm, &error));
  assert_ok(wick_llm_save(llm, path, &error));
  int failures = 0;
  for (wick_status status = WICK_IO_ERROR; status != WICK_OK;) {
    assert_ok(wick_llm_generate_tokens(llm, (int32_t[]){1, 2, 3}, 3, NULL, &error));
    calls = 0;
    failing_call = failures + 1;
    status = wick_llm_save(llm, path, &error);
    failing_call = 0;
    if (calls > failures) assert_fails(status, WICK_IO_ERROR, "No space left on device");
    failures += status != WICK_OK;
    glob_t files;
    REQUIRE(glob(pattern, 0, NULL, &files) == 0 && files.gl_pathc == 1);
    globfree(&files);
    assert_int_equal(restored_count(llm, path), status == WICK_OK ? 3 : 0);
  }
  assert_true(failures >= 6);
  remove(path);
  wick_llm_close(llm);
  wick_model_close(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_earlier_file_stays_and_no_partial_one_is_left)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
