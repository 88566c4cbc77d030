// The smooth activations, which have vector kernels and can run in a product's epilogue.
#include <math.h>
#include <string.h>

#include "ops/core/map.h"
#include "ops/map/complex_math.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

static double apply(wick_unary function, double x) {
  double relu6 = x < -3 ? 0 : x > 3 ? 6 : x + 3;
  switch (function) {
    case WICK_UNARY_GELU: return x * 0.5 * (1 + erf(x * 0.70710678118654752440));
    case WICK_UNARY_GELU_TANH:
      return x * 0.5 * (1 + tanh(0.79788456080286535588 * (x + 0.044715 * x * x * x)));
    case WICK_UNARY_HARDSIGMOID: return relu6 / 6;
    case WICK_UNARY_HARDSWISH: return x * relu6 / 6;
    case WICK_UNARY_SIGMOID: return 1 / (1 + exp(-x));
    case WICK_UNARY_SILU: return x / (1 + exp(-x));
    case WICK_UNARY_TANH: return tanh(x);
    default: return exp(x);
  }
}

static void plain_f64(wick_chunk *chunk) {
  wick_unary function = wick_unary_function(chunk->call);
  const double *x = chunk->in[0];
  double *y = chunk->out;
  for (int64_t i = 0; i < chunk->count; i++) y[i] = apply(function, x[i]);
}

static void activation_f64(wick_chunk *chunk) {
  wick_libm_function kernel;
  switch (WICK_DEVICE ? WICK_UNARY_NONE : wick_unary_function(chunk->call)) {
    case WICK_UNARY_EXP: kernel = WICK_LIBM_EXP_F64; break;
    case WICK_UNARY_GELU: kernel = WICK_LIBM_GELU_F64; break;
    case WICK_UNARY_SIGMOID: kernel = WICK_LIBM_SIGMOID_F64; break;
    case WICK_UNARY_SILU: kernel = WICK_LIBM_SILU_F64; break;
    case WICK_UNARY_TANH: kernel = WICK_LIBM_TANH_F64; break;
    default: plain_f64(chunk); return;
  }
  wick_libm_run(chunk, kernel, sizeof(double), plain_f64);
}

WICK_COMPLEX_LOOP(silu_c128, wick_complex_mul(a, wick_complex_sigmoid(a)))

static wick_status gelu_shape(const wick_call *call) {
  const char *form = wick_arg(call, 1)->string;
  WICK_REQUIRE(call, strcmp(form, "none") == 0 || strcmp(form, "tanh") == 0,
               "approximate is \"%.50s\", but must be \"none\" or \"tanh\"", form);
  return wick_map_shape(call);
}

const wick_op wick_op_gelu = {.names = {"aten::gelu.out"},
                              .signature = "TN",
                              WICK_MAP_WITH(gelu_shape),
                              .map = {.inputs = 1,
                                      .dtypes = WICK_FLOATS,
                                      .loops = {.f32 = wick_unary_f32, .f64 = activation_f64}}};

#define ACTIVATION(name, ...) \
  WICK_MAP_OP(name, "T", .loops.f32 = wick_unary_f32, .loops.f64 = activation_f64, __VA_ARGS__)
#define ANALYTIC(name)                                   \
  WICK_COMPLEX_LOOP(name##_c128, wick_complex_##name(a)) \
  ACTIVATION(name, .dtypes = WICK_INEXACT, .to_float = true, .loops.c128 = name##_c128)

ACTIVATION(hardsigmoid, .dtypes = WICK_FLOATS);
ACTIVATION(hardswish, .dtypes = WICK_FLOATS);
ACTIVATION(silu, .dtypes = WICK_INEXACT, .loops.c128 = silu_c128);
ANALYTIC(sigmoid);
ANALYTIC(tanh);
ANALYTIC(exp);
