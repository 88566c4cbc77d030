#include "llm/draft.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "llm/tokenizer/buffer.h"

static wick_status check_target(const char *path, wick_bytes magic, wick_error *error) {
  wick_bytes old;
  WICK_TRY(wick_platform_map(path, &old, error));
  bool is_ours = old.size == 0 || wick_bytes_start_with(old, magic);
  wick_platform_unmap(old);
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
