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
static void relu_i64(wick_chunk *chunk) {
  (wick_order_bit(chunk->call) ? wick_trunc_loop_i64 : wick_relu_loop_i64)(chunk);
}

WICK_MAP_OP(relu, "T", .dtypes = WICK_NUMBERS | WICK_WIDE_UNSIGNED,
            .loops = {
                .f32 = relu_f32, wick_relu_loop_f64, relu_i64, WICK_NARROW_LOOPS(wick_relu_loop)});

WICK_VECTORIZED(clamp_i64, int64_t bit = wick_order_bit(chunk->call);
                WICK_LOOP_BODY(int64_t, int64_t,
                               bit ^ wick_clamp_formula_i64(a ^ bit, b ^ bit, c ^ bit, 0)))

static void clamp_f32(wick_chunk *chunk) {
  const wick_call *call = chunk->call;
  float min = *(const float *)chunk->in[1], max = *(const float *)chunk->in[2];
  if (wick_arg_tensor_or_null(call, 1) || wick_arg_tensor_or_null(call, 2) || isnan(min) ||
      isnan(max)) {
    wick_clamp_loop_f32(chunk);
  } else {
    clamp_floats(chunk, min, max);
  }
}

// A bound that the dtype holds. None, and a number beyond its range, must not bind or wrap.
static wick_operand fitted_bound(const wick_operand *bound, bool is_lower, wick_dtype dtype) {
  if (wick_dtype_category(dtype) >= WICK_CATEGORY_FLOAT) {
    double none = is_lower ? -INFINITY : INFINITY;
    return bound->kind == WICK_NONE ? (wick_operand){.kind = WICK_DOUBLE, .real = none} : *bound;
  }
  const wick_dtype_traits *traits = &wick_dtypes[dtype];
  int64_t highest = traits->size == 8 ? INT64_MAX : (int64_t)traits->largest;
  int64_t lowest = traits->is_unsigned || dtype == WICK_BOOL ? 0 : -highest - 1;
  int64_t limit = is_lower ? lowest : dtype == WICK_UINT64 ? -1 : highest;
  if (bound->kind == WICK_DOUBLE ? fabs(bound->real) < 0x1p63 : bound->kind != WICK_NONE)
    limit = wick_clamp(bound->kind == WICK_DOUBLE ? (int64_t)bound->real : bound->integer, lowest,
                       highest);
  return (wick_operand){.kind = WICK_INT, .integer = limit};
}

static wick_status clamp_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_operand bounds[2];
  wick_tensor inputs[3] = {*wick_arg_tensor(call, 0)};
  for (int i = 0; i < 2; i++) {
    const wick_operand *given = wick_arg(call, 1 + i);
    bounds[i] = given->kind == WICK_TENSOR ? *given : fitted_bound(given, i == 0, out->dtype);
    inputs[1 + i] = wick_as_tensor(&bounds[i]);
  }
  return wick_map_tensors(call, &wick_op_clamp.map, out->dtype, out, inputs);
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
    .overwrites = 7,
    .writes_part = wick_writes_any_part,
    .shape = clamp_shape,
    .run = clamp_run,
    .map = {
        .inputs = 3,
        .dtypes = WICK_REALS | WICK_WIDE_UNSIGNED,
        .loops = {
            .f32 = clamp_f32, wick_clamp_loop_f64, clamp_i64, WICK_NARROW_LOOPS(wick_clamp_loop)}}};

// Unlike clamp, hardtanh casts its bounds to the input's dtype.
static wick_status hardtanh_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_NUMBERS | WICK_WIDE_UNSIGNED));
  return check_bounds(call);
}

const wick_op wick_op_hardtanh = {.names = {"aten::hardtanh.out"},
                                  .signature = "TSS",
                                  .overwrites = 1,
                                  .shape = hardtanh_shape,
                                  .run = clamp_run};
