// formulas.def as C. A line for `mul` gives the scalar function wick_mul_formula_f32(a, b, c, d)
// and the loop wick_mul_loop_f32, and likewise for f64, i64 and i32. The loop for u8 narrows the
// formula for i32. Only those in use are compiled.
#ifndef WICK_OPS_MAP_FORMULAS_H
#define WICK_OPS_MAP_FORMULAS_H

#include <math.h>

#include "ops/core/map.h"

#define WICK_FORMULA(type, unsigned_type, result, formula, loop, expression)      \
  WICK_INLINE WICK_GIVES_##result(type) formula(type a, type b, type c, type d) { \
    typedef unsigned_type U;                                                      \
    (void)b, (void)c, (void)d, (void)(U)0;                                        \
    return (WICK_GIVES_##result(type))(expression);                               \
  }                                                                               \
  WICK_VECTORIZED(loop, WICK_LOOP_BODY(type, WICK_GIVES_##result(type), formula(a, b, c, 0)))
#define WICK_GIVES_SAME(type) type
#define WICK_GIVES_BOOL(type) uint8_t
#define F(name) _Generic(a, float : name##f, double : (name))
#define ON_FLOATS(result, op, text)                                                          \
  WICK_FORMULA(float, uint32_t, result, wick_##op##_formula_f32, wick_##op##_loop_f32, text) \
  WICK_FORMULA(double, uint64_t, result, wick_##op##_formula_f64, wick_##op##_loop_f64, text)
#define ON_INTEGERS(result, op, text)                                                          \
  WICK_FORMULA(int64_t, uint64_t, result, wick_##op##_formula_i64, wick_##op##_loop_i64, text) \
  WICK_FORMULA(int32_t, uint32_t, result, wick_##op##_formula_i32, wick_##op##_loop_i32, text) \
  WICK_VECTOR_LOOP(wick_##op##_loop_u8, uint8_t, wick_##op##_formula_i32(a, b, c, 0))
#define ON_BOTH(result, op, text) ON_FLOATS(result, op, text) ON_INTEGERS(result, op, text)
#include "ops/map/formulas.def"
#undef F
#undef ON_FLOATS
#undef ON_INTEGERS
#undef ON_BOTH

// In a loop for int64 the largest uint64 values look negative. XOR with this puts them in order.
static inline int64_t wick_order_bit(const wick_call *call) {
  return wick_out(call, 0)->dtype == WICK_UINT64 ? INT64_MIN : 0;
}

#endif
