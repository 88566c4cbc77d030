// Rounding to whole numbers, which leaves integers as they are, or to some decimals.
#include "ops/map/formulas.h"
#include "ops/ops.h"

#define ROUNDING(name)                                                \
  WICK_MAP_OP(name, "T", .dtypes = WICK_NUMBERS | WICK_WIDE_UNSIGNED, \
              .loops = {.f32 = wick_##name##_loop_f32,                \
                        wick_##name##_loop_f64,                       \
                        WICK_INTEGER_LOOPS(wick_trunc_loop)})

ROUNDING(ceil);
ROUNDING(floor);
ROUNDING(round);
ROUNDING(trunc);

// As in PyTorch, the power of ten and each step are rounded to the compute type.
#define DECIMALS(name, type, nearest)                                                   \
  static void name(wick_chunk *chunk) {                                                 \
    double decimals = wick_arg_real(chunk->call, 1);                                    \
    const type *x = chunk->in[0], scale = (type)pow(10, fabs(decimals));                \
    for (int64_t i = 0; i < chunk->count; i++)                                          \
      ((type *)chunk->out)[i] =                                                         \
          decimals < 0 ? nearest(x[i] / scale) * scale : nearest(x[i] * scale) / scale; \
  }
DECIMALS(decimals_f32, float, rintf)
DECIMALS(decimals_f64, double, rint)

const wick_op wick_op_round_decimals = {
    .names = {"aten::round.decimals_out"},
    .signature = "TI",
    WICK_MAP,
    .map = {.inputs = 1, .dtypes = WICK_FLOATS, WICK_FLOAT_LOOPS(decimals)}};
