#include "ops/quantized/quantization.h"

#include <float.h>
#include <math.h>

#include "kernels/vector/cast.h"
#include "ops/core/map.h"

enum {
  STORED_DTYPES = (WICK_INTEGERS & ~WICK_DTYPE_BIT(WICK_INT64)) | WICK_DTYPE_BIT(WICK_UINT16),
  CHECKED_AT_ONCE = 64,
  ROUNDED_AT_ONCE = 256,
  LAST_INT32_FLOAT = INT32_MAX - 127,
};

static int64_t highest(wick_dtype dtype) { return (int64_t)wick_dtypes[dtype].largest; }
static int64_t lowest(wick_dtype dtype) {
  return wick_dtypes[dtype].is_unsigned ? 0 : -highest(dtype) - 1;
}

wick_status wick_quantization_read_range(const wick_call *call, int min_arg,
                                         wick_quantization *quantization) {
  wick_dtype dtype = quantization->stored;
  WICK_TRY(wick_require_dtype(call, dtype, STORED_DTYPES));
  double min = wick_arg_real_or(call, min_arg, (double)lowest(dtype));
  double max = wick_arg_real_or(call, min_arg + 1, (double)highest(dtype));
  WICK_REQUIRE(call, (double)lowest(dtype) <= min && min <= max && max <= (double)highest(dtype),
               "quant_min %.0f and quant_max %.0f are no range of %s", min, max,
               wick_dtypes[dtype].name);
  quantization->min = (int64_t)min;
  quantization->max = (int64_t)max;
  return WICK_OK;
}

wick_status wick_quantization_read_block(const wick_call *call, int arg, const wick_tensor *input,
                                         int64_t *block) {
  WICK_REQUIRE(call, wick_arg_length(call, arg) == input->rank,
               "the block size has %d items, but the input has shape %s",
               wick_arg_length(call, arg), wick_shape(input).text);
  int split_rank = input->rank;
  for (int d = 0; d < input->rank; d++) {
    int64_t size = wick_arg_int_at(call, arg, d);
    block[d] =
        size == WICK_WHOLE_DIM || size == input->sizes[d] ? wick_max(input->sizes[d], 1) : size;
    WICK_REQUIRE(call, block[d] > 0 && input->sizes[d] % block[d] == 0,
                 "the group size %" PRId64 " does not divide dimension %d of shape %s", size, d,
                 wick_shape(input).text);
    split_rank += block[d] > 1 && block[d] < input->sizes[d];
  }
  WICK_REQUIRE(call, split_rank <= WICK_MAX_RANK, "too many dimensions are split into groups");
  return WICK_OK;
}

void wick_quantization_read_parameters(const wick_call *call, int scale_arg,
                                       wick_quantization *quantization) {
  static const wick_operand zero = {.kind = WICK_INT};
  bool has_zero_points = wick_arg_given(call, scale_arg + 1);
  quantization->scales = wick_as_tensor(wick_arg(call, scale_arg));
  quantization->zero_points =
      wick_as_tensor(has_zero_points ? wick_arg(call, scale_arg + 1) : &zero);
}

wick_status wick_quantization_check_count(const wick_call *call,
                                          const wick_quantization *quantization, int64_t count,
                                          const wick_tensor *input) {
  int64_t scales = wick_numel(&quantization->scales);
  int64_t zero_points = wick_numel(&quantization->zero_points);
  WICK_TRY(wick_require_dtype(call, quantization->scales.dtype, WICK_NUMBERS));
  WICK_TRY(wick_require_dtype(call, quantization->zero_points.dtype, WICK_NUMBERS | STORED_DTYPES));
  WICK_REQUIRE(call, scales == count,
               "there are %" PRId64 " scales, but a tensor of shape %s needs %" PRId64, scales,
               wick_shape(input).text, count);
  WICK_REQUIRE(call, zero_points == count || zero_points == 1,
               "there are %" PRId64 " zero points for %" PRId64 " scales", zero_points, count);
  return WICK_OK;
}

wick_status wick_quantization_count_groups(const wick_call *call,
                                           const wick_quantization *quantization,
                                           const wick_tensor *matrix, int64_t *groups) {
  const wick_tensor *scales = &quantization->scales;
  WICK_TRY(wick_require_rank(call, scales, "weight_scales", 1, 2));
  *groups = scales->rank == 2 ? scales->sizes[1] : 1;
  WICK_REQUIRE(call, *groups > 0, "the scales have shape %s, with no groups",
               wick_shape(scales).text);
  return wick_quantization_check_count(call, quantization, matrix->sizes[0] * *groups, matrix);
}

// Whether an element lies outside a range, and which. A NaN lies in a range that has no upper end.
static bool find_outside(const wick_tensor *t, double low, double high, double *found) {
  double values[CHECKED_AT_ONCE];
  bool is_contiguous = wick_tensor_is_contiguous(t);
  for (int64_t at = 0, total = t->data ? wick_numel(t) : 0, count = 0; at < total; at += count) {
    count = is_contiguous ? wick_min(total - at, CHECKED_AT_ONCE) : 1;
    wick_convert(wick_dense_row(values, WICK_FLOAT64),
                 wick_dense_row(wick_at(t, is_contiguous ? at : wick_offset_of(t, at)), t->dtype),
                 count);
    for (int64_t i = 0; i < count; i++) {
      *found = values[i];
      if (values[i] < low || (high != INFINITY && !(values[i] <= high))) return true;
    }
  }
  return false;
}

static wick_status check_values(const wick_call *call, const wick_quantization *quantization,
                                double largest_scale) {
  double found = 0, least_scale = quantization->needs_inverse ? FLT_TRUE_MIN : 0;
  WICK_REQUIRE(call, !find_outside(&quantization->scales, least_scale, largest_scale, &found),
               "a scale is %g, but must be %s and finite in float32", found,
               quantization->needs_inverse ? "positive" : "at least 0");
  // A zero point that is a float is an offset, which need not be one of the integers.
  bool is_offset = wick_dtype_is_float(quantization->zero_points.dtype);
  double low = is_offset ? -FLT_MAX : (double)lowest(quantization->stored);
  double high = is_offset ? FLT_MAX : (double)highest(quantization->stored);
  WICK_REQUIRE(call, !find_outside(&quantization->zero_points, low, high, &found),
               "a zero point is %.10g, which is out of range for %s", found,
               wick_dtypes[quantization->stored].name);
  return WICK_OK;
}

wick_status wick_quantization_check(const wick_call *call, const wick_quantization *quantization) {
  return check_values(call, quantization, INFINITY);
}

wick_status wick_quantization_check_constants(const wick_call *call,
                                              const wick_quantization *quantization) {
  return check_values(call, quantization, FLT_MAX);
}

// Rounds the results of an operation as PyTorch does, if `dtype` is float16 or bfloat16.
static void round_to_half(wick_isa isa, wick_dtype dtype, float *x, int64_t count) {
  if (wick_is_half(dtype)) wick_halves[isa]->round(dtype, count, x, x);
}

// The loops find their quantization behind the call that the iterator hands them.
typedef struct quantizing_call {
  wick_call call;
  const wick_quantization *quantization;
} quantizing_call;

// NaN passes the clamp, and becomes 0 when it is stored.
#define QUANTIZE_LOOP(type, round, largest)                                                      \
  const wick_quantization *how = ((const quantizing_call *)chunk->call)->quantization;           \
  const type *x = chunk->in[0], *scale = chunk->in[1], *zero = chunk->in[2];                     \
  type *out = chunk->out; /* NOLINT(bugprone-macro-parentheses) */                               \
  type min = (type)how->min, max = (type)wick_min(how->max, largest);                            \
  bool is_per_tensor = how->is_per_tensor, adds_first = how->adds_then_rounds;                   \
  type inverse = is_per_tensor ? (type)(1 / wick_load_real(&how->scales, 0)) : 1;                \
  int64_t count = chunk->count;                                                                  \
  WICK_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                         \
    type own = scale[i], offset = zero[i], steps = x[i] * (inverse / (is_per_tensor ? 1 : own)); \
    type q = round(steps + (adds_first ? offset : 0)) + (adds_first ? 0 : offset);               \
    q = q < min ? min : q;                                                                       \
    out[i] = q > max ? max : q;                                                                  \
  }
WICK_VECTORIZED(quantize_f32, QUANTIZE_LOOP(float, rintf, LAST_INT32_FLOAT))
static void quantize_f64(wick_chunk *chunk) { QUANTIZE_LOOP(double, rint, INT32_MAX) }

// Scales of a half type have an inverse of that type. So has all that follows, as long as the input
// and any zero points that are floats have it too.
static void quantize_halves(wick_chunk *chunk) {
  const wick_quantization *how = ((const quantizing_call *)chunk->call)->quantization;
  const float *x = chunk->in[0], *scale = chunk->in[1], *zero = chunk->in[2];
  float *out = chunk->out, min = (float)how->min, max = (float)wick_min(how->max, LAST_INT32_FLOAT);
  wick_dtype half = how->scales.dtype, zeros = how->zero_points.dtype;
  wick_dtype product = how->real == half && !how->widens_input ? half : WICK_FLOAT32;
  wick_dtype sum = zeros == half || !wick_dtype_is_float(zeros) ? product : WICK_FLOAT32;
  float q[ROUNDED_AT_ONCE];
  for (int64_t at = 0, count = 0; at < chunk->count; at += count) {
    count = wick_min(chunk->count - at, ROUNDED_AT_ONCE);
    for (int64_t i = 0; i < count; i++) q[i] = 1 / scale[at + i];
    round_to_half(chunk->call->cpu->isa, half, q, count);
    for (int64_t i = 0; i < count; i++) q[i] *= x[at + i];
    round_to_half(chunk->call->cpu->isa, product, q, count);
    for (int64_t i = 0; i < count; i++)
      q[i] = (how->adds_then_rounds ? q[i] : rintf(q[i])) + zero[at + i];
    round_to_half(chunk->call->cpu->isa, sum, q, count);
    for (int64_t i = 0; i < count; i++) {
      float rounded = how->adds_then_rounds ? rintf(q[i]) : q[i];
      out[at + i] = rounded < min ? min : rounded > max ? max : rounded;
    }
  }
}

WICK_LOOP(dequantize_f32, float, (a - c) * b)
WICK_LOOP(dequantize_f64, double, (a - c) * b)

// Splits a dimension in two where it has several blocks of several elements, so that the scales
// broadcast.
static void map_blocks_of(const wick_call *call, const wick_map *map,
                          const wick_quantization *quantization, wick_tensor out,
                          const wick_tensor *input) {
  wick_tensor in[] = {*input, quantization->scales, quantization->zero_points}, grid = *input;
  for (int d = input->rank - 1; d >= 0; d--) {
    int64_t block = quantization->block[d], count = grid.sizes[d] / block;
    grid.sizes[d] = count;
    if (block == 1 || count == 1) continue;
    wick_tensor_insert_dim(&grid, d + 1, 1, 1);
    for (int side = 0; side < 2; side++) {
      wick_tensor *t = side ? &in[0] : &out;
      t->sizes[d] = block;
      wick_tensor_insert_dim(t, d, count, t->strides[d] * block);
    }
  }
  wick_tensor_lay_out(&grid, NULL);
  for (int i = 1; i < 3; i++) {
    grid.data = in[i].data;
    grid.dtype = in[i].dtype;
    if (wick_numel(&in[i]) == 1) {
      in[i].rank = 0;
    } else {
      in[i] = grid;
    }
  }
  bool is_double = quantization->real == WICK_FLOAT64 ||
                   (quantization->scales.dtype == WICK_FLOAT64 && !quantization->is_per_tensor);
  quantizing_call extended = {*call, quantization};
  (void)wick_map_tensors(&extended.call, map, is_double ? WICK_FLOAT64 : WICK_FLOAT32, &out, in);
}

void wick_quantize(const wick_call *call, const wick_quantization *quantization,
                   const wick_tensor *out, const wick_tensor *input) {
  static const wick_map map = {.inputs = 3, .passes = 2, WICK_FLOAT_LOOPS(quantize)};
  static const wick_map halves = {
      .inputs = 3, .passes = 8, .loops = {.f32 = quantize_halves, .f64 = quantize_f64}};
  bool has_halves = wick_is_half(quantization->scales.dtype) && !quantization->is_per_tensor;
  map_blocks_of(call, has_halves ? &halves : &map, quantization, *out, input);
}

void wick_dequantize(const wick_call *call, const wick_quantization *quantization,
                     const wick_tensor *out, const wick_tensor *input) {
  static const wick_map map = {.inputs = 3, WICK_FLOAT_LOOPS(dequantize)};
  map_blocks_of(call, &map, quantization, *out, input);
}
