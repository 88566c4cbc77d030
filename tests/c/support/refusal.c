#include "support/refusal.h"

#include "base/memory.h"

size_t arena_requests, refused_request;

// What is asked first of a new arena lies in the block that opening it took.
static bool is_certain;

static bool grants(void) {
  bool is_granted = is_certain || ++arena_requests != refused_request;
  is_certain = false;
  return is_granted;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
wick_status __real_wick_arena_open(const wick_options *options, wick_arena **arena,
                                   wick_error *error);
void *__real_wick_arena_array(wick_arena *arena, size_t count, size_t item_size);
void *__real_wick_arena_data(wick_arena *arena, int64_t bytes);
bool __real_wick_arena_reserve(wick_arena *arena, int64_t bytes, void **data);
void *__real_wick_arena_grow(wick_arena *arena, void *items, size_t count, size_t item_size);

wick_status __wrap_wick_arena_open(const wick_options *options, wick_arena **arena,
                                   wick_error *error) {
  if (!grants()) return wick_memory_failure(&(wick_memory){.used = 0}, error);
  wick_status status = __real_wick_arena_open(options, arena, error);
  is_certain = status == WICK_OK;
  return status;
}

void *__wrap_wick_arena_array(wick_arena *arena, size_t count, size_t item_size) {
  return grants() ? __real_wick_arena_array(arena, count, item_size) : NULL;
}

void *__wrap_wick_arena_data(wick_arena *arena, int64_t bytes) {
  return grants() ? __real_wick_arena_data(arena, bytes) : NULL;
}

bool __wrap_wick_arena_reserve(wick_arena *arena, int64_t bytes, void **data) {
  *data = NULL;
  return grants() && __real_wick_arena_reserve(arena, bytes, data);
}

void *__wrap_wick_arena_grow(wick_arena *arena, void *items, size_t count, size_t item_size) {
  return grants() ? __real_wick_arena_grow(arena, items, count, item_size) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier)
