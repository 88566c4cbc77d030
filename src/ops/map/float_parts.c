// Ops on a float's representation: its exponent, and its neighbours.
#include <math.h>
#include <string.h>

#include "base/halves.h"
#include "ops/core/map.h"
#include "ops/map/complex_math.h"
#include "ops/ops.h"

// A whole exponent may be beyond the range of its power of two, if the product is not.
static double scaled(double x, double exponent) {
  bool is_whole = fabs(exponent) < 0x1p15 && exponent == trunc(exponent);
  return is_whole ? ldexp(x, (int)exponent) : x * exp2(exponent);
}
WICK_LOOP(ldexp_f64, double, scaled(a, b))
WICK_COMPLEX_LOOP(ldexp_c128, wick_complex_mul(a, wick_complex_exp2(b)))

WICK_MAP_OP(ldexp, "TT", .dtypes = WICK_INEXACT, .to_float = true,
            .loops = {.f64 = ldexp_f64, .c128 = ldexp_c128});

// Both parts, from the bits of a normal number.
WICK_INLINE double split(double x, bool gives_exponent) {
  uint64_t bits = 0, field = (uint64_t)0x7FF << 52;
  memcpy(&bits, &x, sizeof bits);
  int exponent = (int)((bits & field) >> 52) - 1022;
  bits = (bits & ~field) | (uint64_t)1022 << 52;
  if (isnormal(x)) {
    memcpy(&x, &bits, sizeof x);
  } else {
    x = frexp(x, &exponent);
    if (!isfinite(x)) exponent = 0;
  }
  return gives_exponent ? exponent : x;
}
WICK_LOOP(mantissa_f64, double, split(a, false))
WICK_LOOP(exponent_f64, double, split(a, true))

static wick_status frexp_shape(const wick_call *call) {
  WICK_TRY(wick_map_shape(call));
  *wick_out(call, 1) = *wick_out(call, 0);
  wick_out(call, 1)->dtype = WICK_INT32;
  return WICK_OK;
}

static wick_status frexp_run(const wick_call *call) {
  static const wick_map exponent = {.inputs = 1, .loops.f64 = exponent_f64};
  const wick_tensor *input = wick_arg_tensor(call, 0);
  WICK_TRY(wick_map_tensors(call, &exponent, input->dtype, wick_out(call, 1), input));
  return wick_map_run(call);
}

const wick_op wick_op_frexp = {
    .names = {"aten::frexp.Tensor_out"},
    .signature = "T",
    .extra_outputs = 1,
    .shape = frexp_shape,
    .run = frexp_run,
    .map = {.inputs = 1, .dtypes = WICK_FLOATS, .loops.f64 = mantissa_f64}};

// A float's neighbour is one step in its bits, which hold a sign and a magnitude.
static float next_half(wick_dtype dtype, float from, float to) {
  float next = nextafterf(from, to);
  if (from == to || isnan(next)) return next;
  int bits = wick_half_encode(dtype, copysignf(from, next));
  return wick_half_decode(dtype, (uint16_t)(bits + (fabsf(next) > fabsf(from) ? 1 : -1)));
}
WICK_LOOP(next_halves, float, next_half(wick_out(chunk->call, 0)->dtype, a, b))

WICK_INLINE float next_float(float from, float to) {
  uint32_t bits = wick_float_bits(from) + ((from < to) == (from > 0) ? 1 : UINT32_MAX);
  float next = 0, sum = from + to;
  memcpy(&next, &bits, sizeof next);
  next = from == 0 ? copysignf(0x1p-149f, to) : next;
  return (from != from || to != to) ? sum : from == to ? to : next;
}
WICK_VECTOR_LOOP(next_floats, float, next_float(a, b))

static void nextafter_f32(wick_chunk *chunk) {
  (wick_out(chunk->call, 0)->dtype == WICK_FLOAT32 ? next_floats : next_halves)(chunk);
}
WICK_LOOP(nextafter_f64, double, nextafter(a, b))

WICK_MAP_OP(nextafter, "TT", .dtypes = WICK_FLOATS, WICK_FLOAT_LOOPS(nextafter));
