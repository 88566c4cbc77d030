#include "base/memory.h"

#include <string.h>

#include "base/error.h"
#include "base/platform.h"
#include "base/poison.h"

typedef struct wick_arena_block {
  void *previous;
  size_t size;
} wick_arena_block;

// A block's header, and the slack to align what follows it.
enum { BLOCK_OVERHEAD = 2 * WICK_ALIGNMENT, SMALLEST_BLOCK = 1024, LARGEST_SHARED_BLOCK = 65536 };

static char *align_up(char *address) { return address + (-(uintptr_t)address % WICK_ALIGNMENT); }

static void init_memory(wick_memory *memory, const wick_options *options) {
  *memory = (wick_memory){.limit = options->memory_limit};
  if (!WICK_DEVICE)
    memory->allocator = options->allocator ? *options->allocator : wick_platform_allocator;
  if (!options->buffer) return;
  size_t skipped = -(uintptr_t)options->buffer % WICK_ALIGNMENT;
  if (skipped > options->buffer_size) skipped = options->buffer_size;
  memory->buffer_size = options->buffer_size;
  memory->low = (char *)options->buffer + skipped;
  memory->high = memory->low + (options->buffer_size - skipped) / WICK_ALIGNMENT * WICK_ALIGNMENT;
}

void wick_memory_explain(const wick_memory *memory, wick_error *error) {
  if (!WICK_DEVICE && memory->has_met_limit) {
    wick_error_set(error, WICK_OUT_OF_MEMORY, "the memory limit of %zu bytes is too low",
                   memory->limit);
  } else if (memory->low) {
    wick_error_set(error, WICK_OUT_OF_MEMORY,
                   "the buffer of %zu bytes is too small; wick_model_measure gives the size needed",
                   memory->buffer_size);
  } else {
    wick_error_set(error, WICK_OUT_OF_MEMORY, "out of memory");
  }
}

void wick_memory_zero(const wick_memory *memory, void *data, size_t bytes) {
  if (!memory->low && memory->allocator.allocate == wick_platform_allocator.allocate) {
    wick_platform_zero(data, bytes);
  } else {
    memset(data, 0, bytes);
  }
}

size_t wick_memory_needed(const wick_memory *memory) { return memory->peak + WICK_ALIGNMENT; }

// 0 if no address space could hold it.
static size_t block_size(int64_t bytes) {
  if (bytes < 0 || bytes >= WICK_HUGE || (uint64_t)bytes > SIZE_MAX / 4) return 0;
  return (size_t)wick_round_up(bytes, WICK_ALIGNMENT) + BLOCK_OVERHEAD;
}

static void count_use(wick_arena *arena, size_t size) {
  wick_memory *memory = arena->memory;
  arena->used += size;
  memory->used += size;
  if (memory->used > memory->peak) memory->peak = memory->used;
}

static char *take_block(wick_arena *arena, int64_t bytes) {
  wick_memory *memory = arena->memory;
  size_t size = block_size(bytes);
  char *start = NULL;
  bool had_met_limit = memory->has_met_limit;
  memory->has_met_limit = memory->limit && (size == 0 || memory->used + size > memory->limit);
  if (size == 0 || memory->has_met_limit) return NULL;
  if (!memory->low) {
    start = memory->allocator.allocate(memory->allocator.context, size);
    if (!start) return NULL;
  } else if (size > (size_t)(memory->high - memory->low)) {
    return NULL;
  } else if (arena->is_temporary) {
    start = memory->high -= size;
  } else {
    start = memory->low;
    memory->low += size;
  }
  memory->has_met_limit = had_met_limit;  // a caller may ask for several before it looks at one
  // Copied, since an allocator need not align its blocks.
  memcpy(start, &(wick_arena_block){arena->blocks, size}, sizeof(wick_arena_block));
  arena->blocks = start;
  count_use(arena, size);
  char *data = align_up(start + sizeof(wick_arena_block));
  if (!memory->low) WICK_POISON(start, size);  // a buffer may be dropped without a word to Wick
  WICK_UNPOISON(data, (size_t)bytes);
  return data;
}

static void *take(wick_arena *arena, int64_t bytes, size_t alignment) {
  size_t skipped = WICK_RED_ZONE + -((uintptr_t)arena->next + WICK_RED_ZONE) % alignment;
  if (!arena->next || skipped > arena->left || (uint64_t)bytes > arena->left - skipped) {
    int64_t shared = wick_clamp((int64_t)arena->used / 8, SMALLEST_BLOCK, LARGEST_SHARED_BLOCK);
    if (bytes < 0 || bytes > shared / 2) return take_block(arena, bytes);
    char *block = take_block(arena, shared);
    if (!block) return NULL;
    if (!arena->memory->low) WICK_POISON(block, (size_t)shared);
    arena->next = block;
    arena->left = (size_t)shared;
    skipped = 0;
  }
  char *start = arena->next + skipped;
  arena->next = start + bytes;
  arena->left -= skipped + (size_t)bytes;
  WICK_UNPOISON(start, (size_t)bytes);
  return start;
}

void *wick_arena_array(wick_arena *arena, size_t count, size_t item_size) {
  if (count > SIZE_MAX / 4 / item_size) return NULL;
  void *items = take(arena, (int64_t)(count * item_size), sizeof(int64_t));
  return items ? memset(items, 0, count * item_size) : NULL;
}

wick_status wick_arena_open(const wick_options *options, wick_arena **arena, wick_error *error) {
  struct root {
    wick_memory memory;
    wick_arena arena;
  } first = {.arena.memory = &first.memory};
  init_memory(&first.memory, options);
  struct root *root = WICK_NEW(&first.arena, struct root, 1);
  if (!root) return wick_memory_failure(&first.memory, error);
  *root = first;
  root->arena.memory = &root->memory;
  *arena = &root->arena;
  return WICK_OK;
}

void *wick_arena_data(wick_arena *arena, int64_t bytes) {
  return take(arena, bytes, WICK_ALIGNMENT);
}

bool wick_arena_reserve(wick_arena *arena, int64_t bytes, void **data) {
  *data = arena->memory->measuring ? NULL : take_block(arena, bytes);
  if (!arena->memory->measuring) return *data != NULL;
  size_t size = block_size(bytes);
  if (size == 0 || arena->memory->used > SIZE_MAX / 2) return false;
  count_use(arena, size);
  return true;
}

void *wick_arena_grow(wick_arena *arena, void *items, size_t count, size_t item_size) {
  bool is_full = count == 0 || (count >= 16 && (count & (count - 1)) == 0);
  if (!is_full) return items;
  void *larger = wick_arena_array(arena, count ? 2 * count : 16, item_size);
  return larger && count ? memcpy(larger, items, count * item_size) : larger;
}

void wick_arena_free(wick_arena *arena) {
  // Copies, since both may live in a block of this arena.
  wick_arena freed = *arena;
  wick_memory *memory = arena->memory;
  wick_allocator allocator = memory->allocator;
  bool is_fixed = memory->low != NULL;
  *arena = (wick_arena){.memory = memory, .is_temporary = freed.is_temporary};
  memory->used -= freed.used;
  for (void *start = freed.blocks; start;) {
    wick_arena_block block;
    WICK_UNPOISON(start, sizeof block);
    memcpy(&block, start, sizeof block);
    WICK_UNPOISON(start, block.size);
    if (!is_fixed) {
      allocator.release(allocator.context, start, block.size);
    } else if (freed.is_temporary) {
      memory->high += block.size;
    } else {
      memory->low -= block.size;
    }
    start = block.previous;
  }
}
