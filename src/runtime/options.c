#include "runtime/options.h"

#include <string.h>

#include "base/error.h"
#include "base/threads.h"

wick_status wick_check_size(const void *given, size_t size, size_t known, const char *name,
                            wick_error *error) {
  WICK_CHECK(error, size >= known, WICK_BAD_ARGUMENT,
             "%s has size %zu; set its size field to sizeof(%s)", name, size, name);
  for (size_t i = known; i < size; i++) {
    WICK_CHECK(error, ((const char *)given)[i] == 0, WICK_UNSUPPORTED,
               "%s sets a field that Wick " WICK_VERSION " does not have", name);
  }
  return WICK_OK;
}

wick_status wick_options_read(const wick_options *given, wick_options *options, wick_error *error) {
  *options = (wick_options){.size = sizeof *options};
  if (!given) return WICK_OK;
  bool is_earlier = given->size == offsetof(wick_options, op_lists) ||
                    given->size == offsetof(wick_options, memory_limit) ||
                    given->size == offsetof(wick_options, cpu);
  size_t known = is_earlier ? given->size : sizeof *given;
  WICK_TRY(wick_check_size(given, given->size, known, "wick_options", error));
  memcpy(options, given, known);
  const wick_allocator *allocator = options->allocator;
  const wick_thread_hook *hook = options->thread_hook;
  if (allocator)
    WICK_TRY(
        wick_check_size(allocator, allocator->size, sizeof *allocator, "wick_allocator", error));
  if (hook) WICK_TRY(wick_check_size(hook, hook->size, sizeof *hook, "wick_thread_hook", error));
  WICK_CHECK(error, !allocator || (allocator->allocate && allocator->release), WICK_BAD_ARGUMENT,
             "the allocator needs both allocate and release");
  WICK_CHECK(error, !hook || (hook->run && hook->workers > 0), WICK_BAD_ARGUMENT,
             "the thread hook needs run and at least one worker");
  size_t workers = hook ? hook->workers : options->threads;
  WICK_CHECK(error, workers <= WICK_MAX_WORKERS, WICK_BAD_ARGUMENT,
             "%zu threads are above the limit of %d", workers, WICK_MAX_WORKERS);
  WICK_CHECK(error, options->data || options->data_count == 0, WICK_BAD_ARGUMENT,
             "data is NULL, but data_count is not 0");
  size_t flags = WICK_NO_OPTIMIZE | WICK_MMAP | WICK_HALF_PRECISION;
  WICK_CHECK(error, (options->flags & ~flags) == 0, WICK_UNSUPPORTED, "the flags 0x%zx are unknown",
             options->flags);
  return WICK_OK;
}
