// Activations that let a part of each negative value through.
#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

static wick_status float_input_shape(const wick_call *call) {
  WICK_TRY(wick_require_dtype(call, wick_arg_tensor(call, 0)->dtype, WICK_FLOATS));
  return wick_map_shape(call);
}

#define LEAK                                  \
  WICK_MAP_WITH(float_input_shape),           \
      .map = {.inputs = 2,                    \
              .dtypes = WICK_FLOATS,          \
              .keeps_scalar_precision = true, \
              .loops = {.f32 = wick_binary_f32, wick_leaky_relu_loop_f64}}

const wick_op wick_op_leaky_relu = {.names = {"aten::leaky_relu.out"}, .signature = "TS", LEAK};

// The slopes are a tensor, which broadcasts.
const wick_op wick_op_prelu = {.names = {"wick::prelu"}, .signature = "TT", LEAK};

enum { ALPHA = 1, SCALE, INPUT_SCALE };

static void elu_f32(wick_chunk *chunk) {
  if (wick_unary_function(chunk->call) != WICK_UNARY_NONE) {
    wick_unary_f32(chunk);
    return;
  }
  float alpha = (float)wick_arg_real(chunk->call, ALPHA);
  float scale = (float)wick_arg_real(chunk->call, SCALE);
  float rate = (float)wick_arg_real(chunk->call, INPUT_SCALE);
  WICK_LOOP_BODY(float, float, wick_elu_formula_f32(a, alpha, scale, rate))
}

static void elu_f64(wick_chunk *chunk) {
  double alpha = wick_arg_real(chunk->call, ALPHA), scale = wick_arg_real(chunk->call, SCALE);
  double rate = wick_arg_real(chunk->call, INPUT_SCALE);
  WICK_LOOP_BODY(double, double, wick_elu_formula_f64(a, alpha, 1, rate) * scale)
}

const wick_op wick_op_elu = {.names = {"aten::elu.out"},
                             .signature = "TSSS",
                             WICK_MAP,
                             .map = {.inputs = 1, .dtypes = WICK_FLOATS, WICK_FLOAT_LOOPS(elu)}};
