// formulas.def as C. A line for `mul` gives the scalar function wick_mul_formula_f32(a, b, c, d)
// and the loop wick_mul_loop_f32, and likewise for f64 and i64. Only those in use are compiled.
#ifndef WICK_OPS_MAP_FORMULAS_H
#define WICK_OPS_MAP_FORMULAS_H

#include <math.h>

#include "ops/core/map.h"

#define WICK_FORMULA(result, formula, loop, expression) \
  WICK_INLINE result formula(T a, T b, T c, T d) {      \
    (void)b, (void)c, (void)d;                          \
    return (result)(expression);                        \
  }                                                     \
  static inline void loop(wick_chunk *chunk) { WICK_LOOP_BODY(T, result, formula(a, b, c, 0)) }

#define T float
#define F(name) name##f
#define ON_FLOATS(result, op, x) \
  WICK_FORMULA(result, wick_##op##_formula_f32, wick_##op##_loop_f32, x)
#define ON_BOTH ON_FLOATS
#define ON_INTEGERS(result, op, x)
#include "ops/map/formulas.def"
#undef T
#undef F
#undef ON_FLOATS

#define T double
#define F(name) name
#define ON_FLOATS(result, op, x) \
  WICK_FORMULA(result, wick_##op##_formula_f64, wick_##op##_loop_f64, x)
#include "ops/map/formulas.def"
#undef T
#undef F
#undef ON_FLOATS
#undef ON_BOTH
#undef ON_INTEGERS

#define T int64_t
#define U uint64_t
#define ON_INTEGERS(result, op, x) \
  WICK_FORMULA(result, wick_##op##_formula_i64, wick_##op##_loop_i64, x)
#define ON_BOTH ON_INTEGERS
#define ON_FLOATS(result, op, x)
#include "ops/map/formulas.def"
#undef T
#undef U
#undef ON_FLOATS
#undef ON_BOTH
#undef ON_INTEGERS

// In a loop for int64 the largest uint64 values look negative. XOR with this puts them in order.
static inline int64_t wick_order_bit(const wick_call *call) {
  return wick_out(call, 0)->dtype == WICK_UINT64 ? INT64_MIN : 0;
}

#endif
