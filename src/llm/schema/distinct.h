// Whether a key, or an item under `uniqueItems`, can still end as one that has not come yet. Values
// are known by the hash of their text, so a collision may forbid one but never lets one come twice.
#ifndef WICK_LLM_SCHEMA_DISTINCT_H
#define WICK_LLM_SCHEMA_DISTINCT_H

#include "llm/schema/schema.h"

typedef struct wick_taken {
  const uint64_t *hashes;
  size_t count;
  wick_names names;  // which count as taken too
  uint64_t found;    // the hash of the latest new value that was found
  size_t steps;      // that the searches took
} wick_taken;

// A string as far as it has come.
typedef struct wick_stem {
  const wick_schema_shape *shape;
  const wick_dfa_state *state;
  uint64_t hash;
  size_t length;
} wick_stem;

bool wick_is_new(wick_taken *taken, uint64_t hash);
bool wick_has_new_name(wick_taken *taken, wick_names names);
bool wick_has_new_integer(wick_taken *taken, const wick_bounds *bounds, wick_number number,
                          uint64_t hash);

// With a next character from `first` to `last`.
bool wick_has_new_string(wick_taken *taken, wick_stem stem, uint32_t first, uint32_t last);

// Of a scalar that has not begun.
bool wick_shape_has_new(wick_taken *taken, const wick_schema_shape *shape);
bool wick_node_has_new(wick_taken *taken, const wick_schema_node *node);

#endif
