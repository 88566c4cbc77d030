// The memory and the time that compiling one schema may take. The first failure sticks, and every
// later request is refused, so loops end by themselves and one check at the end will do.
#ifndef WICK_LLM_SCHEMA_WORKSPACE_H
#define WICK_LLM_SCHEMA_WORKSPACE_H

#include "base/memory.h"
#include "llm/tokenizer/buffer.h"

#ifndef WICK_SCHEMA_STEPS
#define WICK_SCHEMA_STEPS 20000000
#endif
#define WICK_SCHEMA_MEMORY (64 << 20)

typedef struct wick_workspace {
  wick_arena *arena;
  size_t steps, bytes;  // spent so far
  wick_error error;
} wick_workspace;

static inline bool wick_work_is_ok(const wick_workspace *work) {
  return work->error.status == WICK_OK;
}

#define WICK_WORK_FAIL(work, ...) \
  (wick_work_is_ok(work) ? wick_error_set(&(work)->error, __VA_ARGS__) : (void)0)

// False after a failure.
bool wick_work_spend(wick_workspace *work, size_t steps);

// Zeroed, or NULL after a failure.
void *wick_work_array(wick_workspace *work, size_t count, size_t item_size);
#define WICK_WORK_NEW(work, type, count) ((type *)wick_work_array(work, count, sizeof(type)))

// It starts zeroed.
typedef struct wick_list {
  void **items;
  size_t count;
} wick_list;

// `item` is NULL only after a failure.
void wick_list_add(wick_workspace *work, wick_list *list, const void *item);

// The first member of an interner's record.
typedef struct wick_interned {
  wick_bytes key;
  uint64_t hash;
  size_t index;
} wick_interned;

// One record for each key. They keep their order, so it is a work list too. It starts zeroed.
typedef struct wick_interner {
  wick_list records;
  wick_interned **slots;
  size_t slot_count;
} wick_interner;

// The record of `key`, which is zeroed if it is new, or NULL after a failure. `is_new` may be NULL.
void *wick_intern(wick_workspace *work, wick_interner *interner, const void *key, size_t key_size,
                  size_t record_size, bool *is_new);

#endif
