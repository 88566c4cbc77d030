// The functions of the C library, and a few like them. Integers and booleans become float32.
#include "ops/map/complex_math.h"
#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

#define MATH_OP(name, letters, allowed, ...) \
  WICK_MAP_OP(name, letters, .dtypes = (allowed), .to_float = true, .loops = {.f32 = __VA_ARGS__})
#define ANALYTIC_WITH(name, float_loop, double_loop)     \
  WICK_COMPLEX_LOOP(name##_c128, wick_complex_##name(a)) \
  MATH_OP(name, "T", WICK_INEXACT, float_loop, double_loop, NULL, name##_c128)
#define ANALYTIC(name, function)                                      \
  WICK_LIBM_LOOP(name##_f32, float, function, wick_##name##_loop_f32) \
  ANALYTIC_WITH(name, name##_f32, wick_##name##_loop_f64)
#define VECTORIZED(name, of_doubles)               \
  WICK_VECTOR_LOOP(name##_f64, double, of_doubles) \
  ANALYTIC_WITH(name, wick_unary_f32, name##_f64)

ANALYTIC(acos, ACOS);
ANALYTIC(acosh, ACOSH);
ANALYTIC(asin, ASIN);
ANALYTIC(asinh, ASINH);
ANALYTIC(atan, ATAN);
ANALYTIC(atanh, ATANH);
ANALYTIC(cosh, COSH);
ANALYTIC(exp2, EXP2);
ANALYTIC(expm1, EXPM1);
ANALYTIC(log10, LOG10);
ANALYTIC(log1p, LOG1P);
ANALYTIC(log2, LOG2);
ANALYTIC(sinh, SINH);
ANALYTIC(tan, TAN);
VECTORIZED(sqrt, sqrt(a));
VECTORIZED(reciprocal, 1 / a);
VECTORIZED(rsqrt, 1 / sqrt(a));

#define WITH_DOUBLES(name)                                                      \
  static void name##_f64(wick_chunk *chunk) {                                   \
    wick_##name##_doubles(chunk->call, chunk->count, chunk->in[0], chunk->out); \
  }                                                                             \
  ANALYTIC_WITH(name, wick_unary_f32, name##_f64)

WITH_DOUBLES(cos);
WITH_DOUBLES(log);
WITH_DOUBLES(sin);

WICK_LOOP(plain_erf, double, erf(a))
WICK_LIBM_LOOP(erf_f64, double, ERF_F64, plain_erf)
MATH_OP(erf, "T", WICK_FLOATS, wick_unary_f32, erf_f64);

WICK_LOOP(plain_erfc, float, wick_erfc_formula_f64(a, 0, 0, 0))
WICK_LIBM_LOOP(erfc_f32, float, ERFC, plain_erfc)
MATH_OP(erfc, "T", WICK_FLOATS, erfc_f32, wick_erfc_loop_f64);

WICK_LIBM_LOOP(atan2_f32, float, ATAN2, wick_atan2_loop_f32)
MATH_OP(atan2, "TT", WICK_FLOATS, atan2_f32, wick_atan2_loop_f64);

WICK_LOOP(plain_hypot, float, wick_hypot_formula_f64(a, b, 0, 0))
WICK_LIBM_LOOP(hypot_f32, float, HYPOT, plain_hypot)
WICK_MAP_OP(hypot, "TT", .dtypes = WICK_FLOATS, .loops = {.f32 = hypot_f32, wick_hypot_loop_f64});

static double in_precision(const wick_call *call, double x) {
  wick_dtype dtype = wick_out(call, 0)->dtype;
  return dtype == WICK_FLOAT64 ? x : wick_round_to(dtype, (float)x);
}

// An `eps` that is not negative keeps x that far from 0 and 1, as nearly as the dtype can.
static void logit_f64(wick_chunk *chunk) {
  double low = in_precision(chunk->call, wick_arg_real_or(chunk->call, 1, -1));
  double high = in_precision(chunk->call, 1 - low), *out = chunk->out;
  for (int64_t i = 0; i < chunk->count; i++) {
    double x = ((const double *)chunk->in[0])[i];
    if (low >= 0) x = x < low ? low : x > high ? high : x;
    out[i] = x / (1 - x);
  }
  wick_log_doubles(chunk->call, chunk->count, out, out);
}

const wick_op wick_op_logit = {
    .names = {"aten::logit.out"},
    .signature = "Tf",
    WICK_MAP,
    .map = {.inputs = 1, .dtypes = WICK_FLOATS, .to_float = true, .loops.f64 = logit_f64}};
