// The larger or the smaller of two values. Of NaN and a number, `maximum` gives the NaN and
// `fmax` the number.
#include <math.h>

#include "ops/core/map.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

#define EXTREMUM(name, alias, ...)             \
  const wick_op wick_op_##name = {             \
      .names = {"aten::" #name ".out", alias}, \
      .signature = "TT",                       \
      WICK_MAP,                                \
      .map = {                                 \
          .inputs = 2, .dtypes = WICK_REALS | WICK_WIDE_UNSIGNED, .loops = {.f32 = __VA_ARGS__}}}
#define EXTREMA(name, lenient, wins, integer_wins)                                    \
  WICK_LOOP(name##_f64, double, (wins) || isnan(a) ? a : b)                           \
  WICK_LOOP(name##_i64, int64_t, (integer_wins) ? a : b)                              \
  WICK_LOOP(lenient##_f32, float, (wins) || isnan(b) ? a : b)                         \
  WICK_LOOP(lenient##_f64, double, (wins) || isnan(b) ? a : b)                        \
  EXTREMUM(name, "cortex_m::" #name ".out", wick_binary_f32, name##_f64, name##_i64); \
  EXTREMUM(lenient, NULL, lenient##_f32, lenient##_f64, name##_i64)

EXTREMA(maximum, fmax, a > b, wick_is_less(chunk->call, b, a));
EXTREMA(minimum, fmin, a < b, wick_is_less(chunk->call, a, b));
