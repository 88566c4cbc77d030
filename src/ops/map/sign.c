// Ops on a number's sign.
#include "ops/map/complex_math.h"
#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

// hypot is needed only where the squares leave the range of a double.
static double magnitude(wick_complex z) {
  double square = z.re * z.re + z.im * z.im;
  return square > 1e-280 && square < 1e280 ? sqrt(square) : hypot(z.re, z.im);
}
WICK_LOOP_TO(abs_c128, wick_complex, double, magnitude(a))

WICK_MAP_OP(abs, "T", .dtypes = WICK_NUMBERS | WICK_FLOAT8S | WICK_COMPLEXES, .to_real = true,
            .loops = {.f32 = wick_unary_f32,
                      wick_abs_loop_f64,
                      wick_abs_loop_i64,
                      abs_c128,
                      WICK_NARROW_LOOPS(wick_abs_loop)});

WICK_VECTOR_LOOP(neg_u8, uint8_t, -a)  // the formula would be computed in 32 bits
WICK_COMPLEX_LOOP(neg_c128, wick_complex_neg(a))

WICK_NAMED_MAP_OP(neg, ("aten::neg.out", "aten::_neg_view_copy.out"), "T",
                  .dtypes = WICK_NUMBERS | WICK_COMPLEXES,
                  .loops = {.f32 = wick_unary_f32,
                            wick_neg_loop_f64,
                            wick_neg_loop_i64,
                            neg_c128,
                            WICK_NARROW(wick_neg_loop_i32, neg_u8)});

WICK_MAP_OP(sign, "T", .dtypes = WICK_REALS, .loops = {WICK_REAL_LOOPS(wick_sign_loop)});

WICK_LOOP_TO(signbit_f32, float, uint8_t, signbit(a) != 0)
WICK_LOOP_TO(signbit_f64, double, uint8_t, signbit(a) != 0)
WICK_LOOP_TO(signbit_i64, int64_t, uint8_t,
             a < 0 && wick_arg_tensor(chunk->call, 0)->dtype != WICK_UINT64)

WICK_MAP_OP(signbit, "T", .dtypes = WICK_REALS | WICK_WIDE_UNSIGNED, .to_bool = true,
            WICK_LOOPS(signbit));

WICK_NAMED_MAP_OP(copysign, ("aten::copysign.out", "aten::copysign.Scalar_out"), "TA",
                  .dtypes = WICK_FLOATS, .to_float = true, WICK_FLOAT_LOOPS(wick_copysign_loop));
