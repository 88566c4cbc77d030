// Activations that let a part of each negative value through.
#include <math.h>

#include "ops/core/map.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

WICK_LOOP(leak_f64, double, a *(a > 0 ? 1 : b))

static wick_status float_input_shape(const wick_call *call) {
  WICK_TRY(wick_require_dtype(call, wick_arg_tensor(call, 0)->dtype, WICK_FLOATS));
  return wick_map_shape(call);
}

#define LEAK                                                                \
  WICK_MAP_WITH(float_input_shape), .map = {.inputs = 2,                    \
                                            .dtypes = WICK_FLOATS,          \
                                            .keeps_scalar_precision = true, \
                                            .loops = {.f32 = wick_binary_f32, .f64 = leak_f64}}

const wick_op wick_op_leaky_relu = {.names = {"aten::leaky_relu.out"}, .signature = "TS", LEAK};

// The slopes are a tensor, which broadcasts.
const wick_op wick_op_prelu = {.names = {"wick::prelu"}, .signature = "TT", LEAK};

enum { ALPHA = 1, SCALE, INPUT_SCALE };

static void elu_f32(wick_chunk *chunk) {
  if (wick_unary_function(chunk->call) != WICK_UNARY_NONE) {
    wick_unary_f32(chunk);
    return;
  }
  const float *x = chunk->in[0];
  float *y = chunk->out, scale = (float)wick_arg_real(chunk->call, SCALE);
  float depth = (float)wick_arg_real(chunk->call, ALPHA) * scale;
  float rate = (float)wick_arg_real(chunk->call, INPUT_SCALE);
  for (int64_t i = 0; i < chunk->count; i++)
    y[i] = x[i] < 0 ? expm1f(x[i] * rate) * depth : x[i] * scale;
}

static double elu(const wick_call *call, double x) {
  if (x < 0) x = expm1(x * wick_arg_real(call, INPUT_SCALE)) * wick_arg_real(call, ALPHA);
  return x * wick_arg_real(call, SCALE);
}
WICK_LOOP(elu_f64, double, elu(chunk->call, a))

const wick_op wick_op_elu = {.names = {"aten::elu.out"},
                             .signature = "TSSS",
                             WICK_MAP,
                             .map = {.inputs = 1, .dtypes = WICK_FLOATS, WICK_FLOAT_LOOPS(elu)}};
