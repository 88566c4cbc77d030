// Python's %: the result takes the divisor's sign.
#include "ops/map/division.h"
#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

static void remainder_i64(wick_chunk *chunk) {
  const int64_t *a = chunk->in[0], *b = chunk->in[1];
  int64_t *out = chunk->out;
  for (int64_t i = 0; i < chunk->count; i++) {
    chunk->failed |= b[i] == 0;
    int64_t r = b[i] == 0 || b[i] == -1 ? 0 : a[i] % b[i];  // INT64_MIN % -1 is undefined
    out[i] = r != 0 && (r < 0) != (b[i] < 0) ? r + b[i] : r;
  }
}

WICK_LIBM_LOOP(remainder_f32, float, REMAINDER, wick_remainder_loop_f32)
WICK_DIVISION_LOOP_I32(remainder_i32, left + (rounds_up ? b : 0))

WICK_NAMED_MAP_OP(remainder,
                  ("aten::remainder.Tensor_out", "aten::remainder.Scalar_out",
                   "aten::remainder.Scalar_Tensor_out"),
                  "AA", .dtypes = WICK_NUMBERS,
                  .loops = {.f32 = remainder_f32,
                            wick_remainder_loop_f64,
                            remainder_i64,
                            WICK_NARROW(.i32 = remainder_i32)},
                  .failure = "integer division by zero");
