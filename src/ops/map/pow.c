// Powers. Integers wrap around.
#include "ops/map/complex_math.h"
#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

static uint64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1, square = (uint64_t)base;
  for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square) {
    if (bits & 1) result *= square;
  }
  return result;
}

WICK_LOOP(power_i64, int64_t, integer_power(a, b))
WICK_LIBM_LOOP(power_f32, float, POW, wick_pow_tensor_loop_f32)
WICK_COMPLEX_LOOP(power_c128, wick_complex_pow(a, b))

WICK_NAMED_MAP_OP(pow_tensor, ("aten::pow.Tensor_Tensor_out", "aten::pow.Scalar_out"), "AT",
                  .dtypes = WICK_NUMBERS | WICK_COMPLEXES,
                  .loops = {.f32 = power_f32, wick_pow_tensor_loop_f64, power_i64, power_c128});

WICK_VECTOR_LOOP(cube_f32, float, (a * a * a))
WICK_VECTOR_LOOP(square_f64, double, (a * a))
WICK_LOOP(root_f64, double, b > 0 ? sqrt(a) : 1 / sqrt(a))

static void pow_f32(wick_chunk *chunk) {
  bool has_kernel = wick_unary_function(chunk->call) != WICK_UNARY_NONE;
  bool is_cube = *(const float *)chunk->in[1] == 3;
  (has_kernel ? wick_unary_f32 : is_cube ? cube_f32 : power_f32)(chunk);
}

// As in PyTorch, a power of one half is a square root even of -0 and -inf, where pow differs.
static void pow_f64(wick_chunk *chunk) {
  double exponent = wick_arg_real(chunk->call, 1);
  (exponent == 2 ? square_f64 : fabs(exponent) == 0.5 ? root_f64 : wick_pow_tensor_loop_f64)(chunk);
}

// Small whole powers are products, which keep a zero part zero.
static wick_complex complex_power(wick_complex z, double exponent) {
  if (fabs(exponent) == 0.5) return exponent > 0 ? wick_complex_sqrt(z) : wick_complex_rsqrt(z);
  if (exponent == 0 || fabs(exponent) > 3 || exponent != trunc(exponent))
    return wick_complex_pow(z, (wick_complex){exponent, 0});
  wick_complex product = z;
  for (int i = 1; i < fabs(exponent); i++) product = wick_complex_mul(product, z);
  return exponent > 0 ? product : wick_complex_reciprocal(product);
}
WICK_COMPLEX_LOOP(pow_c128, complex_power(a, wick_arg_real(chunk->call, 1)))

static wick_status pow_shape(const wick_call *call) {
  WICK_TRY(wick_map_shape(call));
  wick_dtype dtype = wick_out(call, 0)->dtype;
  if (wick_dtype_category(dtype) >= WICK_CATEGORY_FLOAT) return WICK_OK;
  WICK_REQUIRE(call, wick_arg_int(call, 1) >= 0, "integers cannot be raised to a negative power");
  wick_element exponent;
  return wick_cast_scalar(call, 1, dtype, &exponent);
}

const wick_op wick_op_pow = {.names = {"aten::pow.Tensor_Scalar_out"},
                             .signature = "TS",
                             WICK_MAP_WITH(pow_shape),
                             .map = {.inputs = 2,
                                     .dtypes = WICK_REALS | WICK_COMPLEXES,
                                     .loops = {.f32 = pow_f32, pow_f64, power_i64, pow_c128}}};
