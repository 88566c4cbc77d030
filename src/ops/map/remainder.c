// Python's %: the result takes the divisor's sign.
#include <math.h>

#include "ops/core/map.h"
#include "ops/ops.h"

// Exact for floats too, since fmod is exact and a float's sum with one rounds once.
static double remainder_real(double a, double b) {
  double r = fmod(a, b);
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}

WICK_LOOP(remainder_f32, float, remainder_real(a, b))
WICK_LOOP(remainder_f64, double, remainder_real(a, b))

static void remainder_i64(wick_chunk *chunk) {
  const int64_t *a = chunk->in[0], *b = chunk->in[1];
  int64_t *out = chunk->out;
  for (int64_t i = 0; i < chunk->count; i++) {
    chunk->failed |= b[i] == 0;
    int64_t r = b[i] == 0 || b[i] == -1 ? 0 : a[i] % b[i];  // INT64_MIN % -1 is undefined
    out[i] = r != 0 && (r < 0) != (b[i] < 0) ? r + b[i] : r;
  }
}

const wick_op wick_op_remainder = {
    .names = {"aten::remainder.Tensor_out", "aten::remainder.Scalar_out",
              "aten::remainder.Scalar_Tensor_out"},
    .signature = "AA",
    WICK_MAP,
    .map = {.inputs = 2,
            .dtypes = WICK_NUMBERS,
            WICK_LOOPS(remainder),
            .failure = "integer division by zero"}};
