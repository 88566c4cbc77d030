#include "harness.h"
#include "base/table.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MEMORY_LIMIT = 2 << 20, MOST_POLLS = 600, MOST_NANOSECONDS = 50000000 };

wick_error fuzz_error;

void fuzz_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("FINDING: ", stdout);
  vprintf(format, arguments);
  va_end(arguments);
  puts("");
  fflush(stdout);
  abort();
}

bool fuzz_succeeded(wick_status status) {
  if (status == WICK_OK) return true;
  FUZZ_REQUIRE(
      fuzz_error.status == status && fuzz_error.message[0] && !strchr(fuzz_error.message, '\n'),
      "status %d came with status %d and the message \"%s\"", status, fuzz_error.status,
      fuzz_error.message);
  fuzz_error.status = WICK_OK;
  return false;
}

static void *allocate(void *context, size_t bytes) {
  fuzz_setup *self = context;
  FUZZ_REQUIRE(bytes <= MEMORY_LIMIT, "a block of %zu bytes exceeds the memory limit", bytes);
  void *block = malloc(bytes);
  FUZZ_REQUIRE(block, "the harness is out of memory");
  self->live_bytes += (int64_t)bytes;
  return memset(block, self->dirt, bytes);
}

static void release(void *context, void *block, size_t bytes) {
  ((fuzz_setup *)context)->live_bytes -= (int64_t)bytes;
  free(block);
}

static int should_cancel(void *context) {
  fuzz_setup *self = context;
  return self->polls_left-- <= 0 || wick_platform_nanoseconds() > self->deadline;
}

static void run_backwards(void *context, wick_task *task, void *job, size_t task_count) {
  for (size_t i = task_count; i-- > 0;) task(job, i, i % ((fuzz_setup *)context)->hook.workers);
}

void fuzz_setup_init(fuzz_setup *self, size_t workers, uint8_t dirt) {
  *self = (fuzz_setup){.options = {.size = sizeof self->options,
                                   .allocator = &self->allocator,
                                   .thread_hook = &self->hook,
                                   .memory_limit = MEMORY_LIMIT,
                                   .should_cancel = should_cancel,
                                   .cancel_context = self},
                       .allocator = {sizeof self->allocator, self, allocate, release},
                       .hook = {.size = sizeof self->hook,
                                .context = self,
                                .workers = workers,
                                .run = run_backwards},
                       .dirt = dirt};
  fuzz_setup_renew(self);
}

void fuzz_setup_renew(fuzz_setup *self) {
  self->polls_left = MOST_POLLS;
  self->deadline = wick_platform_nanoseconds() + MOST_NANOSECONDS;
}

void fuzz_require_released(const fuzz_setup *setup) {
  FUZZ_REQUIRE(setup->live_bytes == 0, "%ld bytes were not released", (long)setup->live_bytes);
}

uint64_t fuzz_hash(wick_bytes bytes) {
  uint64_t sum = 0;
  for (size_t i = 0; i < bytes.size; i++) sum = 31 * sum + bytes.data[i];
  return wick_mix(sum);
}

uint8_t *fuzz_copy(wick_bytes bytes) {
  uint8_t *copy = malloc(bytes.size ? bytes.size : 1);
  FUZZ_REQUIRE(copy, "the harness is out of memory");
  return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

wick_bytes fuzz_take_until(wick_bytes *rest, const char *marker) {
  const uint8_t *found = rest->size ? memmem(rest->data, rest->size, marker, strlen(marker)) : NULL;
  wick_bytes part = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
  *rest = found ? (wick_bytes){found + strlen(marker), rest->size - part.size - strlen(marker)}
                : (wick_bytes){rest->data, 0};
  return part;
}

static char folder[PATH_MAX / 2];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS); }

const char *fuzz_write_file(const char *name, wick_bytes bytes) {
  static char path[PATH_MAX];
  if (!*folder) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/wick-fuzz-XXXXXX", parent ? parent : "/tmp");
    FUZZ_REQUIRE(mkdtemp(folder), "cannot make %s", folder);
    atexit(remove_folder);
  }
  snprintf(path, sizeof path, "%s/%s", folder, name);
  remove(path);
  if (bytes.size == 0) return path;
  FILE *file = fopen(path, "wb");
  FUZZ_REQUIRE(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0,
               "cannot write %s", path);
  return path;
}

size_t fuzz_element_count(const wick_value *tensor) {
  size_t count = 1;
  for (size_t d = 0; d < tensor->rank; d++) count *= (size_t)tensor->sizes[d];
  return count;
}

void fuzz_touch(const wick_value *value) {
  if (value->kind == WICK_KIND_STRING)
    free(fuzz_copy((wick_bytes){(const uint8_t *)value->string, strlen(value->string)}));
  if (value->kind != WICK_KIND_TENSOR) return;
  static uint8_t *volatile copy;  // which the compiler may then not leave out
  copy = fuzz_copy(
      (wick_bytes){value->data, fuzz_element_count(value) * wick_dtype_size(value->dtype)});
  free(copy);
}
