// wick::elementwise(inputs..., program, bounds) runs several element-wise float32 steps on each
// chunk while it is in the cache. The program is for a stack, and has two integers for each
// instruction.
#ifndef WICK_OPS_FUSED_ELEMENTWISE_H
#define WICK_OPS_FUSED_ELEMENTWISE_H

#include "ops/core/op.h"

enum { WICK_EXPRESSION_PROGRAM = WICK_MAP_INPUTS, WICK_EXPRESSION_BOUNDS, WICK_EXPRESSION_ARGS };
enum { WICK_EXPRESSION_DEPTH = 4 };  // of the stack

typedef enum wick_expression_code {
  WICK_EXPRESSION_PUSH,    // an input
  WICK_EXPRESSION_BINARY,  // a wick_binary of the top two
  WICK_EXPRESSION_UNARY,   // a wick_unary of the top, after a clamp to the next two of the bounds
} wick_expression_code;

#endif
