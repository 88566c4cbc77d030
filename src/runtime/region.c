#include "runtime/region.h"

#include <string.h>

#include "base/error.h"

enum { FIRST_PATIENCE = 4, MOST_PATIENCE = 4096 };

wick_region wick_empty_region(wick_memory *memory) {
  wick_arena arena = wick_temporary_arena(memory);
  return (wick_region){.arena = arena,
                       .bytes = -1,
                       .smaller = arena,
                       .smaller_bytes = -1,
                       .patience = FIRST_PATIENCE};
}

static void drop_smaller(wick_region *region) {
  wick_arena_free(&region->smaller);
  region->smaller_data = NULL;
  region->smaller_bytes = -1;
}

void wick_region_free(wick_region *region) {
  drop_smaller(region);
  wick_arena_free(&region->arena);
  region->data = NULL;
  region->bytes = -1;
}

void wick_region_join(wick_region *region, wick_region *other) {
  region->next = other->next ? other->next : other;
  other->next = region;
}

// What regions have taken to shrink to must never be the reason that a run fails.
static bool reserve(wick_region *region, wick_arena *arena, int64_t bytes, void **data) {
  if (wick_arena_reserve(arena, bytes, data)) return true;
  bool has_freed = false;
  wick_region *other = region;
  do {
    has_freed |= other->smaller_bytes >= 0;
    drop_smaller(other);
    other = other->next;
  } while (other && other != region);
  return has_freed && wick_arena_reserve(arena, bytes, data);
}

wick_status wick_region_grow(wick_region *region, int64_t bytes, int64_t kept, wick_error *error) {
  if (bytes > region->bytes) {
    wick_arena larger = wick_temporary_arena(region->arena.memory);
    void *data = NULL;
    if (kept == 0) wick_region_free(region);
    if (!reserve(region, &larger, bytes, &data)) {
      wick_memory_failure(larger.memory, error);
      wick_error_prefix(error, "a run needs %" PRId64 " bytes", bytes);
      return WICK_OUT_OF_MEMORY;
    }
    if (kept > 0) memcpy(data, region->data, (size_t)kept);
    wick_region_free(region);
    region->arena = larger;
    region->data = data;
    region->bytes = bytes;
  }
  region->need = wick_max(region->need, bytes);
  return WICK_OK;
}

static bool is_far_less(int64_t need, int64_t bytes) {
  return need <= bytes / 4 && bytes - need >= WICK_RELEASED_BYTES;
}

wick_status wick_region_fit(wick_region *region, int64_t bytes, int64_t bound, wick_arena *lasting,
                            wick_error *error) {
  if (!lasting->memory->low) {
    if (is_far_less(bytes, region->bytes)) wick_region_free(region);
    return wick_region_grow(region, bytes, 0, error);
  }
  if (bytes <= region->bytes) return WICK_OK;
  void *data = NULL;
  if (!wick_arena_reserve(lasting, wick_max(bytes, bound), &data))
    return wick_memory_failure(lasting->memory, error);
  region->data = data;
  region->bytes = wick_max(bytes, bound);
  return WICK_OK;
}

void wick_region_begin_run(wick_region *region) {
  bool has_waited = region->small_runs >= region->patience;
  if (has_waited && is_far_less(region->last_need, region->bytes) &&
      region->smaller_bytes >= region->last_need) {
    wick_arena_free(&region->arena);
    region->outgrown = region->bytes;
    region->arena = region->smaller;
    region->data = region->smaller_data;
    region->bytes = region->smaller_bytes;
    region->smaller = wick_temporary_arena(region->arena.memory);
    drop_smaller(region);
  }
  region->need = -1;
}

void wick_region_end_run(wick_region *region, int64_t least) {
  if (!region->arena.blocks || region->arena.memory->low) return;  // it is not its own to free
  int64_t need = wick_max(region->need, least);
  if (!is_far_less(need, wick_max(region->bytes, region->outgrown))) {
    // It shrank too soon. Sizes that alternate get the time to come round twice.
    if (region->outgrown && region->small_runs < MOST_PATIENCE)
      region->patience = wick_clamp(2 * region->small_runs, region->patience, MOST_PATIENCE);
    region->small_runs = region->outgrown = 0;
  } else {
    region->small_runs++;
  }
  bool suits = need <= region->smaller_bytes && !is_far_less(need, region->smaller_bytes);
  if (need != region->last_need && !suits && is_far_less(need, region->bytes)) {
    void *data = NULL;
    drop_smaller(region);
    if (need >= 0 && wick_arena_reserve(&region->smaller, need, &data)) {
      region->smaller_data = data;
      region->smaller_bytes = need;
    }
  }
  region->last_need = need;
}
