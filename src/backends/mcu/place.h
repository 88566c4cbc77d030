// Places allocations with known lifetimes in a given room, where an output may overlap a dying
// input.
#ifndef WICK_BACKENDS_MCU_PLACE_H
#define WICK_BACKENDS_MCU_PLACE_H

#include "base/memory.h"

#define EMBED_ALIGNMENT 16

// Where an allocation may start, relative to an input that dies as it is written: `below` bytes or
// more before that one, or `above` or more after it, or if `coincides` at the same address.
typedef struct embed_overlap {
  const struct embed_allocation *input;
  int64_t below, above;
  bool coincides;
  bool needs_bands;  // for any overlap but that
} embed_overlap;

typedef struct embed_allocation {
  int64_t bytes, offset;
  int32_t first, last;
  bool is_scratch;
  embed_overlap overlaps[2];
} embed_allocation;

// Sets the offsets, if it finds a way before `*effort` is spent. That counts the pairs of
// allocations which it compares, and their number grows with the cube of those that live at once.
bool embed_place(embed_allocation *allocations, size_t count, int64_t room, int64_t *effort,
                 wick_arena *arena);

// Sets offsets with no search and no overlaps, and gives the room that they take.
int64_t embed_place_apart(embed_allocation *allocations, size_t count, wick_arena *arena);

#endif
