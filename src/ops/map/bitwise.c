// Bit operations on integers and booleans.
#include "ops/map/formulas.h"
#include "ops/ops.h"

#define BITWISE(name, loop, allowed, ...) \
  WICK_NAMED_MAP_OP(name, (__VA_ARGS__), "AA", .dtypes = (allowed), .loops.i64 = (loop))
#define BIT_LOGIC(name)                                                                  \
  BITWISE(name, wick_##name##_loop_i64, WICK_BOOLS | WICK_INTEGERS | WICK_WIDE_UNSIGNED, \
          "aten::" #name ".Tensor_out", "aten::" #name ".Scalar_out",                    \
          "aten::" #name ".Scalar_Tensor_out")

BIT_LOGIC(bitwise_and);
BIT_LOGIC(bitwise_or);
BIT_LOGIC(bitwise_xor);

#define SHIFT(name, symbol)                                                                  \
  BITWISE(name, wick_##name##_loop_i64, WICK_INTEGERS, "aten::bitwise_" #name ".Tensor_out", \
          "aten::bitwise_" #name ".Tensor_Scalar_out",                                       \
          "aten::bitwise_" #name ".Scalar_Tensor_out");                                      \
  BITWISE(symbol, wick_##name##_loop_i64, WICK_INTEGERS, "aten::__" #symbol "__.Tensor_out", \
          "aten::__" #symbol "__.Scalar_out")

SHIFT(left_shift, lshift);
SHIFT(right_shift, rshift);

// A boolean's one bit is the lowest.
WICK_LOOP(invert_i64, int64_t,
          wick_out(chunk->call, 0)->dtype == WICK_BOOL ? wick_logical_not_formula_i64(a, 0, 0, 0)
                                                       : wick_bitwise_not_formula_i64(a, 0, 0, 0))

WICK_MAP_OP(bitwise_not, "T", .dtypes = WICK_BOOLS | WICK_INTEGERS, .loops.i64 = invert_i64);
