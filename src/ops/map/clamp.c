// Clamps between two scalars. NaN stays NaN.
#include "kernels/vector/elementwise.h"
#include "ops/map/formulas.h"
#include "ops/ops.h"

static void clamp_floats(wick_chunk *chunk, float min, float max) {
  wick_f32_activate[chunk->call->cpu->isa](
      &(wick_activation){min, max, .function = WICK_UNARY_NONE}, 1, chunk->count, 0, chunk->in[0],
      chunk->out);
}

static void relu_f32(wick_chunk *chunk) { clamp_floats(chunk, 0, INFINITY); }
WICK_LOOP(relu_i64, int64_t, wick_order_bit(chunk->call) ? a : wick_relu_formula_i64(a, 0, 0, 0))

WICK_MAP_OP(relu, "T", .dtypes = WICK_NUMBERS | WICK_WIDE_UNSIGNED,
            .loops = {relu_f32, wick_relu_loop_f64, relu_i64});

static double clamp_real(const wick_call *call, double x, double min, double max) {
  return wick_clamp_formula_f64(x, wick_arg_given(call, 1) ? min : -INFINITY,
                                wick_arg_given(call, 2) ? max : INFINITY, 0);
}

// A bound XOR the order bit, or one that stops nothing. A number is not cast to the dtype first:
// beyond its range it would wrap, where it should not bind.
static int64_t integer_bound(const wick_call *call, int arg, int64_t limit) {
  const wick_operand *bound = wick_arg(call, arg);
  if (bound->kind == WICK_NONE || (bound->kind == WICK_DOUBLE && !(fabs(bound->real) < 0x1p63)))
    return arg == 1 ? INT64_MIN : INT64_MAX;
  if (bound->kind != WICK_TENSOR) {
    limit = bound->kind == WICK_DOUBLE ? (int64_t)bound->real : bound->integer;
    if (wick_dtypes[wick_out(call, 0)->dtype].is_unsigned) limit = wick_max(limit, 0);
  }
  return limit ^ wick_order_bit(call);
}

static int64_t clamp_integer(const wick_call *call, int64_t x, int64_t min, int64_t max) {
  int64_t bit = wick_order_bit(call);
  return bit ^ wick_clamp_formula_i64(x ^ bit, integer_bound(call, 1, min),
                                      integer_bound(call, 2, max), 0);
}

WICK_LOOP(clamp_each_f32, float, clamp_real(chunk->call, a, b, c))
WICK_LOOP(clamp_f64, double, clamp_real(chunk->call, a, b, c))
WICK_LOOP(clamp_i64, int64_t, clamp_integer(chunk->call, a, b, c))

static void clamp_f32(wick_chunk *chunk) {
  const wick_call *call = chunk->call;
  float min = wick_arg_given(call, 1) ? *(const float *)chunk->in[1] : -INFINITY;
  float max = wick_arg_given(call, 2) ? *(const float *)chunk->in[2] : INFINITY;
  if (wick_arg_tensor_or_null(call, 1) || wick_arg_tensor_or_null(call, 2) || isnan(min) ||
      isnan(max)) {
    clamp_each_f32(chunk);
  } else {
    clamp_floats(chunk, min, max);
  }
}

static wick_status check_bounds(const wick_call *call) {
  WICK_REQUIRE(call, wick_arg_given(call, 1) || wick_arg_given(call, 2), "it needs a min or a max");
  wick_dtype dtype = wick_out(call, 0)->dtype;
  double largest = wick_dtypes[dtype].largest;
  double lowest = wick_dtypes[dtype].is_unsigned ? 0 : -largest - 1;
  for (int i = 1; i <= 2 && !wick_dtype_is_float(dtype); i++) {
    if (!wick_arg_given(call, i) || wick_arg_tensor_or_null(call, i)) continue;
    double bound = trunc(wick_arg_real(call, i));
    WICK_REQUIRE(call, i == 1 ? bound <= largest : bound >= lowest,
                 "the bound %g does not fit in %s", bound, wick_dtype_name(dtype));
  }
  return WICK_OK;
}

static wick_status clamp_shape(const wick_call *call) {
  WICK_TRY(wick_map_shape(call));
  // PyTorch takes booleans only where it is a maximum or a minimum of two tensors.
  bool is_extremum = wick_arg_given(call, 1) != wick_arg_given(call, 2) &&
                     wick_arg_tensor_or_null(call, wick_arg_given(call, 1) ? 1 : 2);
  WICK_REQUIRE(call, is_extremum || wick_out(call, 0)->dtype != WICK_BOOL, "it does not take bool");
  return check_bounds(call);
}

const wick_op wick_op_clamp = {
    .names = {"aten::clamp.out", "aten::clamp.Tensor_out"},
    .signature = "Taa",
    WICK_MAP_WITH(clamp_shape),
    .map = {.inputs = 3, .dtypes = WICK_REALS | WICK_WIDE_UNSIGNED, WICK_LOOPS(clamp)}};

// Unlike clamp, hardtanh casts its bounds to the input's dtype.
static wick_status hardtanh_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_NUMBERS | WICK_WIDE_UNSIGNED));
  return check_bounds(call);
}

static wick_status hardtanh_run(const wick_call *call) {
  wick_tensor inputs[3];
  for (int i = 0; i < 3; i++) inputs[i] = wick_as_tensor(wick_arg(call, i));
  return wick_map_tensors(call, &wick_op_clamp.map, inputs[0].dtype, wick_out(call, 0), inputs);
}

const wick_op wick_op_hardtanh = {.names = {"aten::hardtanh.out"},
                                  .signature = "TSS",
                                  .overwrites = 1,
                                  .shape = hardtanh_shape,
                                  .run = hardtanh_run};
