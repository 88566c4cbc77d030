// Python's //, which rounds down.
#ifndef WICK_OPS_MAP_DIVISION_H
#define WICK_OPS_MAP_DIVISION_H

#include <stdint.h>

// `b` is not 0. The one quotient that overflows wraps around.
int64_t wick_floor_divide(int64_t a, int64_t b);
double wick_floor_divide_real(double a, double b);

// C's a / b by way of doubles, since vectors divide no integers. It wraps around like the above,
// and a zero divisor counts as 1.
static inline int32_t wick_divide_i32(int32_t a, int32_t b) {
  int32_t quotient = (int32_t)((double)a / (b == 0 || b == -1 ? 1 : b));
  return b == -1 ? (int32_t)(0 - (uint32_t)a) : quotient;
}

// A loop of a, b, their truncated `quotient` and what is `left`. `rounds_up` says that the floor is
// one less.
#define WICK_DIVISION_LOOP_I32(name, expression)                                                   \
  WICK_INLINE int32_t name##_of(int32_t a, int32_t b, int *failed) {                               \
    int32_t quotient = wick_divide_i32(a, b);                                                      \
    int32_t left = (int32_t)((uint32_t)a - (uint32_t)quotient * (uint32_t)b);                      \
    int32_t rounds_up = (left != 0) & ((left ^ b) < 0);                                            \
    (void)rounds_up;                                                                               \
    *failed |= b == 0;                                                                             \
    return expression;                                                                             \
  }                                                                                                \
  WICK_VECTORIZED(name, int failed = 0; WICK_LOOP_BODY(int32_t, int32_t, name##_of(a, b, &failed)) \
                                            chunk->failed |= failed != 0;)

#endif
