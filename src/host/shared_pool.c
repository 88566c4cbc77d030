#include "host/shared_pool.h"

#include "base/error.h"
#include "base/threads.h"

struct wick_shared_pool {
  wick_arena *arena;  // holds this struct too
  wick_threads threads;
};

wick_status wick_shared_pool_open(size_t threads, wick_shared_pool **pool, wick_error *error) {
  *pool = NULL;
  wick_arena *arena = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  wick_shared_pool *self = WICK_NEW(arena, wick_shared_pool, 1);
  wick_options options = {.size = sizeof options, .threads = threads};
  wick_status status = self ? wick_threads_open(&self->threads, &options, arena, error)
                            : wick_memory_failure(arena->memory, error);
  if (status != WICK_OK) {
    wick_arena_free(arena);
    return status;
  }
  self->arena = arena;
  *pool = self;
  return WICK_OK;
}

const wick_thread_hook *wick_shared_pool_hook(const wick_shared_pool *self) {
  return self->threads.pool ? &self->threads.hook : NULL;
}

void wick_shared_pool_close(wick_shared_pool *self) {
  if (!self) return;
  wick_threads_close(&self->threads);
  wick_arena_free(self->arena);
}
