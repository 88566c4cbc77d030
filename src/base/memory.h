// All of Wick's memory: blocks from an allocator or one fixed buffer, and arenas on top of them.
#ifndef WICK_BASE_MEMORY_H
#define WICK_BASE_MEMORY_H

#include "base/common.h"

typedef struct wick_memory {
  wick_allocator allocator;
  char *low, *high;  // the free middle of the fixed buffer; NULL with an allocator
  size_t buffer_size;
  size_t limit;        // on `used`, or 0
  bool has_met_limit;  // which is why the last block was refused
  size_t used, peak;   // what a fixed buffer would have to hold
  bool measuring;      // wick_arena_reserve counts and takes nothing
} wick_memory;

// Frees everything at once. In a fixed buffer, lasting arenas grow up from the start and temporary
// ones down from the end, so arenas of one kind must be freed in reverse order of use.
typedef struct wick_arena {
  wick_memory *memory;
  bool is_temporary;
  void *blocks;  // the newest, which links to the one before
  char *next;
  size_t left;
  size_t used;
} wick_arena;

// Opens a lasting arena on the memory that `options` names. Both structs live in the arena itself,
// so freeing it frees all.
wick_status wick_arena_open(const wick_options *options, wick_arena **arena, wick_error *error);

// On the C library's heap, with no limit.
static inline wick_status wick_heap_arena_open(wick_arena **arena, wick_error *error) {
  return wick_arena_open(&(wick_options){.size = sizeof(wick_options)}, arena, error);
}

static inline wick_arena wick_temporary_arena(wick_memory *memory) {
  return (wick_arena){.memory = memory, .is_temporary = true};
}

// Says that memory ran out, and what to do about it. The status is inline, so that the compiler and
// the analyzer see that it is never WICK_OK.
void wick_memory_explain(const wick_memory *memory, wick_error *error);
static inline wick_status wick_memory_failure(const wick_memory *memory, wick_error *error) {
  wick_memory_explain(memory, error);
  return WICK_OUT_OF_MEMORY;
}

// Zeroes a part of a block, lazily if it came from the system.
void wick_memory_zero(const wick_memory *memory, void *data, size_t bytes);

// The size of a fixed buffer, at any alignment, that would have served so far.
size_t wick_memory_needed(const wick_memory *memory);

// Zeroed room for `count` items, aligned for any scalar. NULL only when memory runs out.
void *wick_arena_array(wick_arena *arena, size_t count, size_t item_size);

#define WICK_NEW(arena, type, count) ((type *)wick_arena_array(arena, count, sizeof(type)))

// Room for tensor data, not zeroed, aligned to WICK_ALIGNMENT.
void *wick_arena_data(wick_arena *arena, int64_t bytes);

// As wick_arena_data, for a large block that measuring leaves out: `*data` is then NULL.
bool wick_arena_reserve(wick_arena *arena, int64_t bytes, void **data);

// Makes room for one more item in an array that doubles as it grows. Returns the array, which may
// have moved, or NULL.
void *wick_arena_grow(wick_arena *arena, void *items, size_t count, size_t item_size);

void wick_arena_free(wick_arena *arena);

#endif
