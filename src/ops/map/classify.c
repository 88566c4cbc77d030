// Tests for values that are not finite.
#include <math.h>

#include "ops/core/map.h"
#include "ops/ops.h"

#define CLASSIFY(name)                                                       \
  WICK_BOOL_LOOPS(name, name((double)a) != 0)                                \
  WICK_LOOP_TO(name##_c128, wick_complex, uint8_t, name(a.re) || name(a.im)) \
  const wick_op wick_op_##name = {                                           \
      .names = {"aten::" #name ".out"},                                      \
      .signature = "T",                                                      \
      WICK_MAP,                                                              \
      .map = {                                                               \
          .inputs = 1, .dtypes = WICK_ANY_DTYPE, .to_bool = true, WICK_LOOPS_AND_COMPLEX(name)}}

CLASSIFY(isnan);
CLASSIFY(isinf);
