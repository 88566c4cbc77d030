// Bit operations on integers and booleans.
#include "ops/map/formulas.h"
#include "ops/ops.h"

#define BITWISE(name, loop, allowed, ...)                           \
  WICK_NAMED_MAP_OP(name, (__VA_ARGS__), "AA", .dtypes = (allowed), \
                    .loops = {WICK_INTEGER_LOOPS(loop)})
#define BIT_LOGIC(name)                                                              \
  BITWISE(name, wick_##name##_loop, WICK_BOOLS | WICK_INTEGERS | WICK_WIDE_UNSIGNED, \
          "aten::" #name ".Tensor_out", "aten::" #name ".Scalar_out",                \
          "aten::" #name ".Scalar_Tensor_out")

BIT_LOGIC(bitwise_and);
BIT_LOGIC(bitwise_or);
BIT_LOGIC(bitwise_xor);

#define SHIFT(name, symbol)                                                              \
  BITWISE(name, wick_##name##_loop, WICK_INTEGERS, "aten::bitwise_" #name ".Tensor_out", \
          "aten::bitwise_" #name ".Tensor_Scalar_out",                                   \
          "aten::bitwise_" #name ".Scalar_Tensor_out");                                  \
  BITWISE(symbol, wick_##name##_loop, WICK_INTEGERS, "aten::__" #symbol "__.Tensor_out", \
          "aten::__" #symbol "__.Scalar_out")

SHIFT(left_shift, lshift);
SHIFT(right_shift, rshift);

// A boolean's one bit is the lowest.
#define INVERT(type)                                               \
  static inline void invert_##type(wick_chunk *chunk) {            \
    bool is_bool = wick_out(chunk->call, 0)->dtype == WICK_BOOL;   \
    (is_bool ? flip_##type : wick_bitwise_not_loop_##type)(chunk); \
  }
WICK_LOOP(flip_i64, int64_t, wick_logical_not_formula_i64(a, 0, 0, 0))
WICK_VECTOR_LOOP(flip_u8, uint8_t, wick_logical_not_formula_i32(a, 0, 0, 0))
INVERT(i64)
INVERT(u8)

WICK_MAP_OP(bitwise_not, "T", .dtypes = WICK_BOOLS | WICK_INTEGERS,
            .loops = {.i64 = invert_i64,
                      WICK_NARROW(.i32 = wick_bitwise_not_loop_i32, .u8 = invert_u8)});
