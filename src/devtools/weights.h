// Lists a file's weights, to show where its bytes go.
#ifndef WICK_DEVTOOLS_WEIGHTS_H
#define WICK_DEVTOOLS_WEIGHTS_H

#include <stdbool.h>

#include "wick/wick.h"

struct wick_import;
struct wick_arena;

// A weight, or another back end's blob. One that several operators share is listed once.
typedef struct wick_weight {
  const char *name;    // or NULL
  const char *reader;  // the first operator that reads it, or NULL
  const char *type;    // a dtype's name, "int4" or "blob"
  size_t rank;
  const int64_t *sizes;
  uint64_t bytes;
  bool is_external;
} wick_weight;

// The largest first. NULL when memory runs out.
const wick_weight *wick_weights_list(const struct wick_import *import, struct wick_arena *arena,
                                     size_t *count);

#endif
