// What padding holds.
#ifndef WICK_OPS_SHAPE_EDGE_PAD_H
#define WICK_OPS_SHAPE_EDGE_PAD_H

#include "ops/core/op.h"

typedef enum wick_pad_mode {
  WICK_PAD_ZEROS,
  WICK_PAD_REFLECT,
  WICK_PAD_REPLICATE,
  WICK_PAD_CIRCULAR
} wick_pad_mode;

// Of a call of aten::reflection_pad, aten::replication_pad or wick::edge_pad.
wick_pad_mode wick_edge_pad_mode(const wick_call *call);

// The most padding that one side of an axis may have.
static inline int64_t wick_pad_limit(wick_pad_mode mode, int64_t size) {
  if (mode == WICK_PAD_REFLECT) return size - 1;
  if (mode == WICK_PAD_CIRCULAR) return size;
  return size > 0 || mode == WICK_PAD_ZEROS ? INT32_MAX : -1;
}

// The position inside an axis whose element stands at `at`, or -1 for a zero. `at` lies within the
// limit.
static inline int64_t wick_pad_source(wick_pad_mode mode, int64_t at, int64_t size) {
  if (at >= 0 && at < size) return at;
  switch (mode) {
    case WICK_PAD_REFLECT: return at < 0 ? -at : 2 * (size - 1) - at;
    case WICK_PAD_REPLICATE: return at < 0 ? 0 : size - 1;
    case WICK_PAD_CIRCULAR: return at < 0 ? at + size : at - size;
    default: return -1;
  }
}

#endif
