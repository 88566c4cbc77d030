#include "llm/kv_cache/draft.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "llm/tokenizer/buffer.h"

enum { LONGEST_MAGIC = 16 };

static wick_status check_target(const char *path, wick_bytes magic, wick_error *error) {
  wick_platform_file old;
  uint8_t start[LONGEST_MAGIC];
  WICK_TRY(wick_platform_open(path, &old, error));
  size_t size = (size_t)wick_min((int64_t)old.size, LONGEST_MAGIC);
  wick_file_problem problem = wick_platform_read(&old, 0, start, size);
  wick_platform_close(&old);
  WICK_TRY(wick_platform_explain(&old, problem, error));
  bool is_ours = size == 0 || wick_bytes_start_with((wick_bytes){start, size}, magic);
  WICK_CHECK(error, is_ours, WICK_BAD_ARGUMENT,
             "%.800s is not a saved state, and would be overwritten; give another name", path);
  return WICK_OK;
}

static wick_status fail(wick_draft *self, int problem, wick_error *error) {
  wick_atomic_file_close(&self->file);
  return WICK_FAIL(error, WICK_IO_ERROR, "cannot write %.800s: %s", self->path, strerror(problem));
}

wick_status wick_draft_open(wick_draft *self, const char *path, wick_bytes magic,
                            wick_error *error) {
  struct stat old;
  if (stat(path, &old) == 0) WICK_TRY(check_target(path, magic, error));
  *self = (wick_draft){.path = path};
  int problem = wick_atomic_file_open(&self->file, path);
  return problem ? fail(self, problem, error) : WICK_OK;
}

void wick_draft_write(wick_draft *self, wick_bytes bytes) {
  if (!self->problem && fwrite(bytes.data, 1, bytes.size, self->file.stream) < bytes.size)
    self->problem = errno ? errno : EIO;
}

wick_status wick_draft_commit(wick_draft *self, wick_error *error) {
  int problem = self->problem;
  if (!problem) problem = wick_atomic_file_finish(&self->file);
  if (!problem) problem = wick_atomic_file_commit(&self->file);
  if (problem) return fail(self, problem, error);
  wick_atomic_file_close(&self->file);
  return WICK_OK;
}
