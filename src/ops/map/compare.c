// Comparisons and logic, which give booleans.
#include "ops/map/complex_math.h"
#include "ops/map/formulas.h"
#include "ops/ops.h"

#define LOOPS(name, complex_loop) \
  .loops = {.c128 = (complex_loop), WICK_REAL_LOOPS(wick_##name##_loop)}

#define COMPARISON(name, allowed, complex_loop)                                               \
  WICK_NAMED_MAP_OP(name, ("aten::" #name ".Tensor_out", "aten::" #name ".Scalar_out"), "TA", \
                    .dtypes = (allowed), .to_bool = true, LOOPS(name, complex_loop))

WICK_LOOP_TO(eq_c128, wick_complex, uint8_t, a.re == b.re && a.im == b.im)
WICK_LOOP_TO(ne_c128, wick_complex, uint8_t, a.re != b.re || a.im != b.im)

COMPARISON(eq, WICK_ANY_DTYPE, eq_c128);
COMPARISON(ne, WICK_ANY_DTYPE, ne_c128);
COMPARISON(ge, WICK_REALS, NULL);
COMPARISON(gt, WICK_REALS, NULL);
COMPARISON(le, WICK_REALS, NULL);
COMPARISON(lt, WICK_REALS, NULL);

#define LOGIC(name, letters)                                                               \
  WICK_LOOP_TO(                                                                            \
      name##_c128, wick_complex, uint8_t,                                                  \
      wick_##name##_formula_i64(!wick_complex_is_zero(a), !wick_complex_is_zero(b), 0, 0)) \
  WICK_MAP_OP(name, letters, .dtypes = WICK_REALS | WICK_COMPLEXES, .to_bool = true,       \
              LOOPS(name, name##_c128))

LOGIC(logical_not, "T");
LOGIC(logical_and, "TT");
LOGIC(logical_or, "TT");
LOGIC(logical_xor, "TT");
