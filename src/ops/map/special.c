// Special functions. Each is computed in double, whatever the dtype, and some have a vector form
// for float32.
#include <float.h>
#include <math.h>

#include "ops/core/map.h"
#include "ops/map/complex_math.h"
#include "ops/map/special_math.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

enum { SLOW = 400 };  // in passes of a simple loop

#define SPECIAL(name, letters, takes_integers, expression)                                        \
  WICK_LOOP(name##_f64, double, expression)                                                       \
  WICK_MAP_OP(name, letters, .dtypes = WICK_FLOATS, .to_float = (takes_integers), .passes = SLOW, \
              .loops.f64 = name##_f64)

#define WITH_KERNEL(name, function, expression)                                        \
  WICK_LOOP(name##_f64, double, expression)                                            \
  WICK_LOOP(plain_##name, float, expression)                                           \
  WICK_LIBM_LOOP(name##_f32, float, function, plain_##name)                            \
  WICK_MAP_OP(name, "T", .dtypes = WICK_FLOATS, .to_float = true, .passes = SLOW / 10, \
              WICK_FLOAT_LOOPS(name))

WITH_KERNEL(digamma, DIGAMMA, wick_polygamma(0, a));
WITH_KERNEL(erfinv, ERFINV, wick_erfinv(a));
WITH_KERNEL(lgamma, LGAMMA, wick_lgamma(a));
SPECIAL(i0, "T", true, wick_bessel_i0(a));

static double incomplete_gamma(const wick_call *call, double a, double x, bool upper) {
  bool is_double = wick_out(call, 0)->dtype == WICK_FLOAT64;
  return wick_incomplete_gamma(a, x, upper, is_double ? DBL_EPSILON : FLT_EPSILON / 64);
}
SPECIAL(igamma, "TT", false, incomplete_gamma(chunk->call, a, b, false));
SPECIAL(igammac, "TT", false, incomplete_gamma(chunk->call, a, b, true));

// For order 1 below zero, PyTorch reflects with a rounded angle. That shows near the poles, where
// its results stay finite.
static double polygamma(const wick_call *call, double x) {
  if (wick_arg_int(call, 0) != 1 || !(x < 0)) return wick_polygamma(wick_arg_real(call, 0), x);
  double sine =
      sin(wick_out(call, 0)->dtype == WICK_FLOAT64 ? WICK_PI * x : (float)WICK_PI * (float)x);
  return WICK_PI * WICK_PI / (sine * sine) - wick_polygamma(1, 1 - x);
}
WICK_LOOP(polygamma_f64, double, ((void)a, polygamma(chunk->call, b)))
WICK_LOOP(plain_polygamma, float, ((void)a, polygamma(chunk->call, b)))
WICK_LIBM_LOOP(trigamma_f32, float, TRIGAMMA, plain_polygamma)

static void polygamma_f32(wick_chunk *chunk) {
  (wick_arg_int(chunk->call, 0) == 1 ? trigamma_f32 : plain_polygamma)(chunk);
}

static wick_status polygamma_shape(const wick_call *call) {
  WICK_REQUIRE(call, wick_arg_int(call, 0) >= 0,
               "the order is %" PRId64 ", but may not be negative", wick_arg_int(call, 0));
  return wick_map_shape(call);
}

const wick_op wick_op_polygamma = {.names = {"aten::polygamma.out"},
                                   .signature = "IT",
                                   WICK_MAP_WITH(polygamma_shape),
                                   .map = {.inputs = 2,
                                           .dtypes = WICK_FLOATS,
                                           .to_float = true,
                                           .passes = SLOW,
                                           WICK_FLOAT_LOOPS(polygamma)}};
