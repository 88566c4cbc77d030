// The functions of the C library, and a few like them. Integers and booleans become float32.
#include "ops/map/complex_math.h"
#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

#define FUNCTION(name, letters, allowed, ...) \
  WICK_MAP_OP(name, letters, .dtypes = (allowed), .to_float = true, .loops = {.f32 = __VA_ARGS__})
#define ANALYTIC_WITH(name, float_loop, double_loop)     \
  WICK_COMPLEX_LOOP(name##_c128, wick_complex_##name(a)) \
  FUNCTION(name, "T", WICK_INEXACT, float_loop, double_loop, NULL, name##_c128)
#define ANALYTIC(name) ANALYTIC_WITH(name, wick_##name##_loop_f32, wick_##name##_loop_f64)
#define VECTORIZED(name, of_doubles)        \
  WICK_LOOP(name##_f64, double, of_doubles) \
  ANALYTIC_WITH(name, wick_unary_f32, name##_f64)

ANALYTIC(acos);
ANALYTIC(acosh);
ANALYTIC(asin);
ANALYTIC(asinh);
ANALYTIC(atan);
ANALYTIC(atanh);
ANALYTIC(cosh);
ANALYTIC(exp2);
ANALYTIC(expm1);
ANALYTIC(log10);
ANALYTIC(log1p);
ANALYTIC(log2);
ANALYTIC(sinh);
ANALYTIC(tan);
VECTORIZED(cos, cos(a));
VECTORIZED(log, log(a));
VECTORIZED(sin, sin(a));
VECTORIZED(sqrt, sqrt(a));
VECTORIZED(reciprocal, 1 / a);
VECTORIZED(rsqrt, 1 / sqrt(a));

WICK_LOOP(erf_f64, double, erf(a))
FUNCTION(erf, "T", WICK_FLOATS, wick_unary_f32, erf_f64);
FUNCTION(erfc, "T", WICK_FLOATS, NULL, wick_erfc_loop_f64);
FUNCTION(atan2, "TT", WICK_FLOATS, wick_atan2_loop_f32, wick_atan2_loop_f64);

WICK_MAP_OP(hypot, "TT", .dtypes = WICK_FLOATS, .loops.f64 = wick_hypot_loop_f64);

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
    out[i] = log(x / (1 - x));
  }
}

const wick_op wick_op_logit = {
    .names = {"aten::logit.out"},
    .signature = "Tf",
    WICK_MAP,
    .map = {.inputs = 1, .dtypes = WICK_FLOATS, .to_float = true, .loops.f64 = logit_f64}};
