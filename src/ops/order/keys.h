// Elements of any real dtype as integer keys that compare as they do, and a stable sort of those.
#ifndef WICK_OPS_ORDER_KEYS_H
#define WICK_OPS_ORDER_KEYS_H

#include "ops/core/rules.h"

enum { WICK_SORTABLE = WICK_REALS | WICK_WIDE_UNSIGNED };

// The key of an element once it is cast to `as`. The two zeros are equal, and NaN is the largest.
int64_t wick_key_at(const wick_tensor *t, int64_t offset, wick_dtype as);

static inline bool wick_key_is_nan(int64_t key, wick_dtype as) {
  return key == INT64_MAX && wick_dtype_category(as) == WICK_CATEGORY_FLOAT;
}

typedef struct wick_ranked {
  int64_t key, index;
} wick_ranked;

// Sorts by rising key, in linear time. There must be room for `count` more items after them.
void wick_sort(wick_ranked *items, int64_t count);

// Leaves the `wanted` smallest or largest elements at the start of `items`, in order. Their indices
// count in row-major order, and of equal elements the earlier comes first.
void wick_rank(const wick_tensor *t, wick_dtype as, int64_t wanted, bool largest,
               wick_ranked *items);

// The room that `items` needs there.
int64_t wick_rank_bytes(int64_t length, int64_t wanted);

#endif
