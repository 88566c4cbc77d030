// The rotary embedding whose pairs are neighbours. wick::rotary pairs the two halves of a row.
#ifndef WICK_OPS_FUSED_ROTARY_H
#define WICK_OPS_FUSED_ROTARY_H

#include "ops/core/op.h"

// rotary_pairs(x, cos, sin) turns each (a, b) in x's last dimension, of size 2, into
// (a * cos - b * sin, a * sin + b * cos), in float32. The tables lack that dimension.
extern const wick_op wick_op_rotary_pairs;

#endif
