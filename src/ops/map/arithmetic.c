// Addition, subtraction, multiplication and true division. Integers wrap around.
#include "ops/map/complex_math.h"
#include "ops/map/formulas.h"
#include "ops/map/vector.h"
#include "ops/ops.h"

// What b is multiplied by in a + b * factor.
static double real_factor(const wick_call *call) {
  return call->step->op == &wick_op_sub ? -wick_arg_real(call, 2) : wick_arg_real(call, 2);
}

static uint64_t integer_factor(const wick_call *call) {
  uint64_t alpha = (uint64_t)wick_arg_int(call, 2);
  if (wick_out(call, 0)->dtype == WICK_BOOL) return alpha != 0;
  return call->step->op == &wick_op_sub ? -alpha : alpha;
}

// As in PyTorch, the factor is first rounded to the tensors' dtype.
static void add_scaled_f32(wick_chunk *chunk) {
  wick_element element;
  wick_tensor rounded = {.data = &element, .dtype = wick_out(chunk->call, 0)->dtype};
  wick_store_real(&rounded, 0, real_factor(chunk->call));
  float factor = (float)wick_load_real(&rounded, 0);
  WICK_LOOP_BODY(float, float, wick_add_formula_f32(a, b, factor, 0))
}

#define SCALED_SUM(name, type, formula, read_factor)                  \
  WICK_VECTORIZED(name, type factor = (type)read_factor(chunk->call); \
                  WICK_LOOP_BODY(type, type, (type)formula(a, b, factor, 0)))
SCALED_SUM(add_f64, double, wick_add_formula_f64, real_factor)
SCALED_SUM(add_i64, int64_t, wick_add_formula_i64, integer_factor)

#if !WICK_DEVICE
SCALED_SUM(add_i32, int32_t, wick_add_formula_i32, integer_factor)
SCALED_SUM(add_bytes, uint8_t, wick_add_formula_i32, integer_factor)

WICK_VECTORIZED(add_c64, double factor = real_factor(chunk->call);
                WICK_C64_LOOP_BODY(wick_complex_add(a, wick_complex_scale(b, factor))))
WICK_VECTORIZED(mul_c64, WICK_C64_LOOP_BODY(wick_complex_mul(a, b)))
WICK_VECTORIZED(div_by_squares,
                WICK_C64_LOOP_BODY(wick_complex_scale(wick_complex_mul(a, wick_complex_conj(b)),
                                                      1 / (b.re * b.re + b.im * b.im))))

// A double holds the square of any float, so only zeros and infinities need Smith's method.
static void div_c64(wick_chunk *chunk) {
  const float *divisors = chunk->in[1];
  int is_plain = 1;
  for (int64_t i = 0; i < 2 * chunk->count; i += 2) {
    float size = fabsf(divisors[i]) + fabsf(divisors[i + 1]);
    is_plain &= (size > 0) & (size < INFINITY);
  }
  if (is_plain) {
    div_by_squares(chunk);
  } else {
    WICK_C64_LOOP_BODY(wick_complex_div(a, b))
  }
}

static void add_u8(wick_chunk *chunk) {
  bool is_or = wick_out(chunk->call, 0)->dtype == WICK_BOOL && integer_factor(chunk->call);
  (is_or ? wick_bitwise_or_loop_u8 : add_bytes)(chunk);
}
#endif

WICK_COMPLEX_LOOP(add_c128, wick_complex_add(a, wick_complex_scale(b, real_factor(chunk->call))))

static void add_f32(wick_chunk *chunk) {
  if (wick_arg_real(chunk->call, 2) == 1) {
    wick_binary_f32(chunk);
  } else {
    add_scaled_f32(chunk);
  }
}

static wick_status add_shape(const wick_call *call) {
  WICK_TRY(wick_map_shape(call));
  wick_dtype dtype = wick_out(call, 0)->dtype;
  wick_operand_kind alpha = wick_arg(call, 2)->kind;
  WICK_REQUIRE(call, alpha != WICK_DOUBLE || wick_dtype_category(dtype) >= WICK_CATEGORY_FLOAT,
               "alpha is a float, but the tensors are %s", wick_dtype_name(dtype));
  return WICK_OK;
}

static wick_status sub_shape(const wick_call *call) {
  for (int i = 0; i < 2; i++) {
    const wick_tensor *input = wick_arg_tensor_or_null(call, i);
    WICK_REQUIRE(call, input ? input->dtype != WICK_BOOL : wick_arg(call, i)->kind != WICK_BOOLEAN,
                 "booleans cannot be subtracted");
  }
  return add_shape(call);
}

#define ADD_LOOPS .c128 = add_c128, WICK_NARROW(.c64 = add_c64, ) WICK_REAL_LOOPS(add)

const wick_op wick_op_add = {
    .names = {"aten::add.out", "aten::add.Scalar_out"},
    .signature = "TAS",
    WICK_MAP_WITH(add_shape),
    .map = {.inputs = 2, .dtypes = WICK_REALS | WICK_COMPLEXES, .loops = {ADD_LOOPS}}};

const wick_op wick_op_sub = {
    .names = {"aten::sub.out", "aten::sub.Scalar_out"},
    .signature = "AAS",
    WICK_MAP_WITH(sub_shape),
    .map = {.inputs = 2, .dtypes = WICK_NUMBERS | WICK_COMPLEXES, .loops = {ADD_LOOPS}}};

WICK_COMPLEX_LOOP(mul_c128, wick_complex_mul(a, b))

WICK_NAMED_MAP_OP(mul, ("aten::mul.out", "aten::mul.Scalar_out"), "TA", .dtypes = WICK_ANY_DTYPE,
                  .keeps_scalar_precision = true,
                  .loops = {.f32 = wick_binary_f32,
                            wick_mul_loop_f64,
                            wick_mul_loop_i64,
                            mul_c128,
                            WICK_NARROW(wick_mul_loop_i32, wick_mul_loop_u8, mul_c64)});

WICK_COMPLEX_LOOP(div_c128, wick_complex_div(a, b))

WICK_NAMED_MAP_OP(
    div, ("aten::div.out", "aten::div.Scalar_out"), "TA", .dtypes = WICK_INEXACT, .to_float = true,
    .keeps_scalar_precision = true,
    .loops = {
        .f32 = wick_binary_f32, wick_div_loop_f64, NULL, div_c128, WICK_NARROW(.c64 = div_c64)});
