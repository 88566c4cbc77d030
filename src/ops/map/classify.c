// Tests for values that are not finite.
#include "ops/map/formulas.h"
#include "ops/ops.h"

WICK_LOOP_TO(never_i64, int64_t, uint8_t, ((void)a, 0))

#define CLASSIFY(name)                                                       \
  WICK_LOOP_TO(name##_c128, wick_complex, uint8_t, name(a.re) || name(a.im)) \
  WICK_MAP_OP(                                                               \
      name, "T", .dtypes = WICK_ANY_DTYPE, .to_bool = true,                  \
      .loops = {.f32 = wick_##name##_loop_f32, wick_##name##_loop_f64, never_i64, name##_c128})

CLASSIFY(isnan);
CLASSIFY(isinf);
