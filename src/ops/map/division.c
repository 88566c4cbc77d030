// Division that rounds, and C's remainder.
#include "ops/map/division.h"

#include <math.h>
#include <string.h>

#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

static int64_t trunc_divide(int64_t a, int64_t b) {
  return b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

int64_t wick_floor_divide(int64_t a, int64_t b) {
  return trunc_divide(a, b) - ((a < 0) != (b < 0) && b != -1 && a % b != 0);
}

// floor(a / b) would be one too high wherever the quotient rounds up to a whole number.
double wick_floor_divide_real(double a, double b) {
  if (b == 0) return a / b;
  double left = fmod(a, b);
  double whole = round((a - left) / b) - (left != 0 && (left < 0) != (b < 0));
  return whole == 0 ? copysign(0, a / b) : whole;
}

static bool has_divisor(wick_chunk *chunk, int64_t divisor) {
  chunk->failed |= divisor == 0;
  return divisor != 0;
}

// PyTorch rounds a quotient of half types before it truncates, unless the divisor is a lone number.
static float quotient(const wick_call *call, float a, float b) {
  wick_dtype dtype = wick_out(call, 0)->dtype;
  const wick_tensor *divisor = wick_arg_tensor_or_null(call, 1);
  bool rounds = dtype != WICK_FLOAT32 && divisor && divisor->rank > 0;
  return rounds ? wick_round_to(dtype, a / b) : a / b;
}

WICK_LOOP(plain_floored, float, wick_floor_divide_real(a, b))
WICK_LIBM_LOOP(floored_f32, float, FLOOR_DIVIDE, plain_floored)
WICK_LOOP(floored_f64, double, wick_floor_divide_real(a, b))
WICK_LOOP(floored_i64, int64_t, has_divisor(chunk, b) ? wick_floor_divide(a, b) : 0)
WICK_LOOP(truncated_halves, float, truncf(quotient(chunk->call, a, b)))
WICK_VECTOR_LOOP(truncated_floats, float, truncf(a / b))
WICK_VECTOR_LOOP(truncated_f64, double, trunc(a / b))
WICK_LOOP(truncated_i64, int64_t, has_divisor(chunk, b) ? trunc_divide(a, b) : 0)
WICK_LOOP(fmod_i64, int64_t, has_divisor(chunk, b) && b != -1 ? a % b : 0)
WICK_LIBM_LOOP(fmod_f32, float, FMOD, wick_fmod_loop_f32)
WICK_DIVISION_LOOP_I32(floored_i32, quotient - rounds_up)
WICK_DIVISION_LOOP_I32(truncated_i32, quotient)
WICK_DIVISION_LOOP_I32(fmod_i32, left)

static void truncated_f32(wick_chunk *chunk) {
  (wick_out(chunk->call, 0)->dtype == WICK_FLOAT32 ? truncated_floats : truncated_halves)(chunk);
}

#define LOOPS(name) \
  .loops = {.f32 = name##_f32, name##_f64, name##_i64, WICK_NARROW(.i32 = name##_i32)}
#define DIVISION .inputs = 2, .dtypes = WICK_NUMBERS, .failure = "integer division by zero"

const wick_op wick_op_fmod = {
    .names = {"aten::fmod.Tensor_out", "aten::fmod.Scalar_out"},
    .signature = "TA",
    WICK_MAP,
    .map = {
        DIVISION,
        .loops = {.f32 = fmod_f32, wick_fmod_loop_f64, fmod_i64, WICK_NARROW(.i32 = fmod_i32)}}};

const wick_op wick_op_floor_divide = {
    .names = {"aten::floor_divide.out", "aten::floor_divide.Scalar_out"},
    .signature = "TA",
    WICK_MAP,
    .map = {DIVISION, LOOPS(floored), .keeps_scalar_precision = true}};

// The rounding mode picks which op's rule and loops apply.
static wick_status in_mode(const wick_call *call, wick_status (*action)(const wick_call *call)) {
  static const wick_op truncating = {
      .map = {DIVISION, LOOPS(truncated), .keeps_scalar_precision = true}};
  const char *mode = wick_arg_given(call, 2) ? wick_arg(call, 2)->string : NULL;
  WICK_REQUIRE(call, !mode || strcmp(mode, "floor") == 0 || strcmp(mode, "trunc") == 0,
               "the rounding mode is \"%.50s\", but must be \"floor\" or \"trunc\"", mode);
  const wick_op *op = !mode ? &wick_op_div : mode[0] == 'f' ? &wick_op_floor_divide : &truncating;
  wick_call chosen = wick_call_as(call, op, call->step->args, &(wick_step){0});
  return action(&chosen);
}

static wick_status div_mode_shape(const wick_call *call) { return in_mode(call, wick_map_shape); }
static wick_status div_mode_run(const wick_call *call) { return in_mode(call, wick_map_run); }

const wick_op wick_op_div_mode = {.names = {"aten::div.out_mode", "aten::div.Scalar_mode_out"},
                                  .signature = "TAn",
                                  .overwrites = 3,
                                  .shape = div_mode_shape,
                                  .run = div_mode_run};
