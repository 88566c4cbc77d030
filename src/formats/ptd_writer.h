// Builds the header and tables of a .ptd file.
#ifndef WICK_FORMATS_PTD_WRITER_H
#define WICK_FORMATS_PTD_WRITER_H

#include "base/memory.h"
#include "base/platform.h"
#include "base/tensor.h"

typedef struct wick_ptd_entry {
  const char *key;
  const wick_tensor *tensor;
  int order[WICK_MAX_RANK];
} wick_ptd_entry;

// The file is these bytes and then each entry's elements, all padded to a multiple of `alignment`.
// Gives no bytes if memory runs out, or if the tables would pass a flatbuffer's 2 GiB.
wick_bytes wick_ptd_head(const wick_ptd_entry *entries, size_t count, size_t alignment,
                         wick_arena *arena);

#endif
