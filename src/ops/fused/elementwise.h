// wick::elementwise(inputs...) evaluates an expression of float32 operators on each chunk while it
// is in the cache. The expression is a program for a stack machine. Its inputs and its result may
// be of a half type, and so may what each instruction gives, which is then rounded as eager rounds
// it.
#ifndef WICK_OPS_FUSED_ELEMENTWISE_H
#define WICK_OPS_FUSED_ELEMENTWISE_H

#include "ops/core/op.h"

enum { WICK_EXPRESSION_LENGTH = 32, WICK_EXPRESSION_DEPTH = 6 };  // the most, and of the stack

enum {
  WICK_EXPRESSION_PUSH,    // the operand is the index of an input
  WICK_EXPRESSION_BINARY,  // it is a wick_binary, of the top two
  WICK_EXPRESSION_UNARY,   // it is a wick_unary, of the top after a clamp to `min` and `max`
  WICK_EXPRESSION_LOOP,    // it indexes wick_expression_loops, of as many as that op has inputs
};

// The other operators that an expression can hold. A boolean is 0 or 1 there, like any float.
typedef struct wick_expression_loop {
  const wick_op *op;
  wick_loop *loop;  // or NULL for the op's own, which then may not read its call's arguments
} wick_expression_loop;
extern const wick_expression_loop wick_expression_loops[];  // ends with zeros

typedef struct wick_expression_instruction {
  int16_t code, operand;
  float min, max;
  wick_dtype half;  // that its result is rounded to, or 0
} wick_expression_instruction;

// The op's attributes. Instructions beyond `length` are zeros.
typedef struct wick_expression {
  int32_t length;
  wick_expression_instruction instructions[WICK_EXPRESSION_LENGTH];
} wick_expression;

// How an instruction changes the depth of the stack.
static inline int wick_expression_growth(const wick_expression_instruction *instruction) {
  if (instruction->code == WICK_EXPRESSION_LOOP)
    return 1 - wick_expression_loops[instruction->operand].op->map.inputs;
  return (instruction->code == WICK_EXPRESSION_PUSH) -
         (instruction->code == WICK_EXPRESSION_BINARY);
}

#endif
