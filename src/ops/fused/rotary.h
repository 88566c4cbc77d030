// Rotary position embeddings, which pair the two halves of a row, or neighbouring elements.
#ifndef WICK_OPS_FUSED_ROTARY_H
#define WICK_OPS_FUSED_ROTARY_H

#include "ops/core/op.h"

// wick::rotary(x, cos, sin) is x * cos + cat(-x[cut:], x[:cut]) * sin along the last dimension, in
// float32. `cos` and `sin` are as wide as x, and broadcast to it otherwise.
typedef struct wick_rotary_attributes {
  int64_t cut;
} wick_rotary_attributes;

// wick::rotary_pairs(x, cos, sin) turns each (a, b) in x's last dimension, of size 2, into
// (a * cos - b * sin, a * sin + b * cos), in float32. The tables lack that dimension.
extern const wick_op wick_op_rotary_pairs;

#endif
