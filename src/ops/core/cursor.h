// Steps through a tensor's elements one at a time in row-major order, whatever its strides. It is
// for ops whose results depend on that order; walk.h is quicker where they do not.
#ifndef WICK_OPS_CORE_CURSOR_H
#define WICK_OPS_CORE_CURSOR_H

#include <string.h>

#include "base/tensor.h"

typedef struct wick_cursor {
  const wick_tensor *tensor;
  int64_t offset;  // in elements
  int64_t at[WICK_MAX_RANK];
} wick_cursor;

// Starts at element number `index`.
static inline wick_cursor wick_cursor_at(const wick_tensor *t, int64_t index) {
  wick_cursor cursor = {.tensor = t};
  for (int d = t->rank - 1; d >= 0 && index > 0; index /= t->sizes[d--]) {
    cursor.at[d] = index % t->sizes[d];
    cursor.offset += cursor.at[d] * t->strides[d];
  }
  return cursor;
}

// The first element follows the last.
static inline void wick_cursor_next(wick_cursor *cursor) {
  const wick_tensor *t = cursor->tensor;
  for (int d = t->rank - 1; d >= 0; d--) {
    cursor->offset += t->strides[d];
    if (++cursor->at[d] < t->sizes[d]) return;
    cursor->offset -= cursor->at[d] * t->strides[d];
    cursor->at[d] = 0;
  }
}

// The address of the present element. The cursor then moves on.
static inline void *wick_cursor_take(wick_cursor *cursor) {
  void *element = wick_at(cursor->tensor, cursor->offset);
  wick_cursor_next(cursor);
  return element;
}

// Spares the common sizes a call of memcpy.
static inline void wick_move_element(void *to, const void *from, int64_t size) {
  switch (size) {
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, (size_t)size);
  }
}

#endif
