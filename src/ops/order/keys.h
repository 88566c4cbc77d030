// Elements of any real dtype as integer keys that compare as they do, and a stable sort of those.
#ifndef WICK_OPS_ORDER_KEYS_H
#define WICK_OPS_ORDER_KEYS_H

#include <string.h>

#include "base/halves.h"
#include "ops/core/rules.h"

enum { WICK_SORTABLE = WICK_REALS | WICK_WIDE_UNSIGNED };

// The two zeros are equal, and NaN is the largest. Negation keeps the low bits that a narrow float
// leaves zero, and the sort skips those.
static inline int64_t wick_real_key(double x) {
  int64_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  int64_t sign = -(int64_t)(bits < 0);
  return x != x ? INT64_MAX : ((bits & INT64_MAX) ^ sign) - sign;
}

enum { WICK_KEYS_AT_ONCE = 64 };

// The keys of up to WICK_KEYS_AT_ONCE elements, once they are cast to `as`.
void wick_load_keys(wick_row from, wick_dtype as, int64_t count, int64_t *keys);

// The same for elements of a tensor, from number `first` on in row-major order.
void wick_keys_from(const wick_tensor *t, int64_t first, wick_dtype as, int64_t count,
                    int64_t *keys);

static inline int64_t wick_key_at(const wick_tensor *t, int64_t offset, wick_dtype as) {
  if (t->dtype == as && as == WICK_FLOAT32) return wick_real_key(((const float *)t->data)[offset]);
  if (t->dtype == as && as == WICK_INT64) return ((const int64_t *)t->data)[offset];
  if (t->dtype == as && wick_is_half(as))
    return wick_real_key(wick_half_decode(as, ((const uint16_t *)t->data)[offset]));
  int64_t key = 0;
  wick_load_keys(wick_dense_row(wick_at(t, offset), t->dtype), as, 1, &key);
  return key;
}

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
void wick_rank(wick_isa isa, const wick_tensor *t, wick_dtype as, int64_t wanted, bool largest,
               wick_ranked *items);

// The room that `items` needs there.
int64_t wick_rank_bytes(int64_t length, int64_t wanted);

#endif
