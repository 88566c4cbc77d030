// The larger or the smaller of two values.
#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

#define EXTREMUM(name, alias, ...)                              \
  WICK_NAMED_MAP_OP(name, ("aten::" #name ".out", alias), "TT", \
                    .dtypes = WICK_REALS | WICK_WIDE_UNSIGNED, .loops = {.f32 = __VA_ARGS__})
#define EXTREMA(name, lenient)                                                                    \
  WICK_VECTORIZED(name##_i64, int64_t bit = wick_order_bit(chunk->call); WICK_LOOP_BODY(          \
                      int64_t, int64_t, bit ^ wick_##name##_formula_i64(a ^ bit, b ^ bit, 0, 0))) \
  EXTREMUM(name, "cortex_m::" #name ".out", wick_binary_f32, wick_##name##_loop_f64, name##_i64,  \
           WICK_NARROW_LOOPS(wick_##name##_loop));                                                \
  EXTREMUM(lenient, NULL, wick_##lenient##_loop_f32, wick_##lenient##_loop_f64, name##_i64,       \
           WICK_NARROW_LOOPS(wick_##name##_loop))

EXTREMA(maximum, fmax);
EXTREMA(minimum, fmin);
