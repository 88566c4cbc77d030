// Comparisons and logic, which give booleans.
#include "ops/core/map.h"
#include "ops/map/complex_math.h"
#include "ops/ops.h"

#define COMPARISON(name, expression, allowed, complex_loop)                  \
  WICK_BOOL_LOOPS(name, expression)                                          \
  const wick_op wick_op_##name = {                                           \
      .names = {"aten::" #name ".Tensor_out", "aten::" #name ".Scalar_out"}, \
      .signature = "TA",                                                     \
      WICK_MAP,                                                              \
      .map = {.inputs = 2,                                                   \
              .dtypes = (allowed),                                           \
              .to_bool = true,                                               \
              .loops = {name##_f32, name##_f64, name##_i64, complex_loop}}}

WICK_LOOP_TO(eq_c128, wick_complex, uint8_t, a.re == b.re && a.im == b.im)
WICK_LOOP_TO(ne_c128, wick_complex, uint8_t, a.re != b.re || a.im != b.im)

COMPARISON(eq, a == b, WICK_ANY_DTYPE, eq_c128);
COMPARISON(ne, a != b, WICK_ANY_DTYPE, ne_c128);
COMPARISON(ge, a >= b, WICK_REALS, NULL);
COMPARISON(gt, a > b, WICK_REALS, NULL);
COMPARISON(le, a <= b, WICK_REALS, NULL);
COMPARISON(lt, a < b, WICK_REALS, NULL);

// The expression is of the truths p and q.
#define LOGIC(name, letters, expression)                                         \
  static bool name(bool p, bool q) {                                             \
    (void)q;                                                                     \
    return expression;                                                           \
  }                                                                              \
  WICK_BOOL_LOOPS(name, name(a != 0, b != 0))                                    \
  WICK_LOOP_TO(name##_c128, wick_complex, uint8_t,                               \
               name(!wick_complex_is_zero(a), !wick_complex_is_zero(b)))         \
  const wick_op wick_op_##name = {.names = {"aten::" #name ".out"},              \
                                  .signature = (letters),                        \
                                  WICK_MAP,                                      \
                                  .map = {.inputs = sizeof(letters) - 1,         \
                                          .dtypes = WICK_REALS | WICK_COMPLEXES, \
                                          .to_bool = true,                       \
                                          WICK_LOOPS_AND_COMPLEX(name)}}

LOGIC(logical_not, "T", !p);
LOGIC(logical_and, "TT", (p && q));
LOGIC(logical_or, "TT", p || q);
LOGIC(logical_xor, "TT", p != q);
