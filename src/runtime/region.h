// Memory that grows when it is asked for more, and shrinks when runs keep needing far less.
#ifndef WICK_RUNTIME_REGION_H
#define WICK_RUNTIME_REGION_H

#include "base/memory.h"

// Less than this is not worth giving back.
#define WICK_RELEASED_BYTES (1 << 20)

typedef struct wick_region {
  wick_arena arena;
  char *data;
  int64_t bytes;  // -1 while it has none

  int64_t need, last_need;  // the most that this run has asked for, and the run before; or -1
  // What it shrinks to. It is taken when the need changes, so that a repeated run takes nothing.
  wick_arena smaller;
  char *smaller_data;
  int64_t smaller_bytes;
  int64_t small_runs;  // in a row, that needed far less
  int64_t patience;    // how many of those it waits for
  int64_t outgrown;    // the size that it last shrank from, or 0

  struct wick_region *next;  // NULL, or a ring of the regions that share a memory
} wick_region;

wick_region wick_empty_region(wick_memory *memory);

// Puts `region` into the ring of `other`. Neither may move afterwards.
void wick_region_join(wick_region *region, wick_region *other);

// The first `kept` bytes survive. In a fixed buffer only the newest may grow, and keeps nothing.
wick_status wick_region_grow(wick_region *region, int64_t bytes, int64_t kept, wick_error *error);

// Makes room without keeping the contents, and gives back what is far too much. In a fixed buffer
// it takes `bound` bytes from `lasting`, once.
wick_status wick_region_fit(wick_region *region, int64_t bytes, int64_t bound, wick_arena *lasting,
                            wick_error *error);

// These surround a run. The first may drop the contents, and the second leaves them. A region never
// shrinks below `least`.
void wick_region_begin_run(wick_region *region);
void wick_region_end_run(wick_region *region, int64_t least);

void wick_region_free(wick_region *region);

#endif
