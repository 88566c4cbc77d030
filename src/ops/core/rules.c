#include "ops/core/rules.h"

#include <math.h>

#include "base/halves.h"

wick_status wick_require_dtype(const wick_call *call, wick_dtype dtype, uint32_t allowed) {
  WICK_REQUIRE(call, allowed & WICK_DTYPE_BIT(dtype), "it does not take %s",
               wick_dtype_name(dtype));
  return WICK_OK;
}

wick_status wick_require_same_dtype(const wick_call *call, const wick_tensor *input,
                                    const wick_tensor *other, const char *what) {
  WICK_REQUIRE(call, !other || other->dtype == input->dtype, "%s is %s, but the input is %s", what,
               wick_dtype_name(other->dtype), wick_dtype_name(input->dtype));
  return WICK_OK;
}

wick_status wick_require_rank(const wick_call *call, const wick_tensor *t, const char *what,
                              int lowest, int highest) {
  if (t->rank >= lowest && t->rank <= highest) return WICK_OK;
  const char *bound = lowest == highest ? "" : t->rank < lowest ? "at least " : "at most ";
  return WICK_FAIL(call->error, WICK_BAD_ARGUMENT, "%s has rank %d, but needs %s%d", what, t->rank,
                   bound, t->rank < lowest ? lowest : highest);
}

wick_status wick_check_dim(const wick_call *call, int64_t dim, int rank, int *wrapped) {
  int limit = rank > 0 ? rank : 1;
  WICK_REQUIRE(call, dim >= -limit && dim < limit,
               "dimension %" PRId64 " is out of range: it must lie from %d to %d", dim, -limit,
               limit - 1);
  *wrapped = wick_wrap_dim(dim, rank);
  return WICK_OK;
}

wick_status wick_check_dims(const wick_call *call, int arg, int rank, uint32_t *dims) {
  bool is_single = wick_arg_given(call, arg) && wick_arg(call, arg)->kind != WICK_LIST;
  *dims = 0;
  for (int i = 0, dim = 0; i < (is_single ? 1 : wick_arg_length(call, arg)); i++) {
    int64_t given = is_single ? wick_arg_int(call, arg) : wick_arg_int_at(call, arg, i);
    WICK_TRY(wick_check_dim(call, given, rank, &dim));
    WICK_REQUIRE(call, !(*dims >> dim & 1), "dimension %d is named twice", dim);
    *dims |= 1u << dim;
  }
  return WICK_OK;
}

wick_status wick_read_sizes(const wick_call *call, int arg, wick_tensor *t) {
  int rank = wick_arg_length(call, arg);
  WICK_REQUIRE(call, rank <= WICK_MAX_RANK, "rank %d is above the limit of %d", rank,
               WICK_MAX_RANK);
  t->rank = rank;
  for (int d = 0; d < rank; d++) t->sizes[d] = wick_arg_int_at(call, arg, d);
  return WICK_OK;
}

wick_status wick_read_dtype(const wick_call *call, int arg, wick_dtype *dtype) {
  int64_t given = wick_arg_int_or(call, arg, *dtype);
  WICK_REQUIRE(call, given >= 0 && given < WICK_DTYPE_LIMIT && wick_dtypes[given].name,
               "ScalarType %" PRId64 " is not supported", given);
  *dtype = (wick_dtype)given;
  return WICK_OK;
}

wick_status wick_broadcast(const wick_call *call, wick_tensor *shape, const wick_tensor *t) {
  for (int d = -1; d >= -wick_min(shape->rank, t->rank); d--) {
    int64_t a = wick_size(shape, d), b = wick_size(t, d);
    WICK_REQUIRE(call, a == b || a == 1 || b == 1, "shapes %s and %s do not broadcast",
                 wick_shape(shape).text, wick_shape(t).text);
  }
  while (shape->rank < t->rank) wick_tensor_insert_dim(shape, 0, 1, 0);
  for (int d = -t->rank; d < 0; d++) {
    if (wick_size(t, d) != 1) shape->sizes[shape->rank + d] = wick_size(t, d);
  }
  return WICK_OK;
}

wick_status wick_require_expands(const wick_call *call, const wick_tensor *t,
                                 const wick_tensor *target, const char *what) {
  bool expands = t->rank <= target->rank;
  for (int d = -t->rank; expands && d < 0; d++)
    expands = wick_size(t, d) == 1 || wick_size(t, d) == wick_size(target, d);
  WICK_REQUIRE(call, expands, "%s has shape %s, which does not broadcast to %s", what,
               wick_shape(t).text, wick_shape(target).text);
  return WICK_OK;
}

// -1 stands for no operand. Two dtypes that have no common one are noted in `refused`.
static wick_dtype promote(wick_dtype refused[2], wick_dtype a, wick_dtype b) {
  if (a < 0 || b < 0) return a < 0 ? b : a;
  wick_dtype result = wick_dtype_promote(a, b);
  if (result >= 0) return result;
  refused[0] = a;
  refused[1] = b;
  return a;
}

// An operand of lower priority counts only if it is of a higher category.
static wick_dtype combine(wick_dtype refused[2], wick_dtype high, wick_dtype low) {
  if (high < 0 || low < 0) return high < 0 ? low : high;
  if (wick_dtype_category(low) <= wick_dtype_category(high)) return high;
  if (wick_dtype_category(low) != WICK_CATEGORY_COMPLEX) return promote(refused, high, low);
  return wick_dtype_is_float(high) ? promote(refused, high, WICK_COMPLEX32) : low;
}

wick_status wick_result_type(const wick_call *call, wick_ids operands, wick_dtype *dtype) {
  enum { TENSORS, ZERO_DIM, SCALARS };  // by falling priority
  wick_dtype of[] = {-1, -1, -1}, refused[] = {-1, -1};
  for (int i = 0; i < operands.count; i++) {
    const wick_operand *operand = call->operands[operands.at[i]];
    if (operand->kind == WICK_NONE) continue;
    const wick_tensor *t = wick_operand_tensor(operand);
    wick_dtype own = t                               ? t->dtype
                     : operand->kind == WICK_DOUBLE  ? WICK_FLOAT32
                     : operand->kind == WICK_BOOLEAN ? WICK_BOOL
                                                     : WICK_INT64;
    wick_dtype *slot = &of[!t ? SCALARS : t->rank == 0 ? ZERO_DIM : TENSORS];
    *slot = promote(refused, *slot, own);
  }
  *dtype = combine(refused, of[TENSORS], combine(refused, of[ZERO_DIM], of[SCALARS]));
  WICK_REQUIRE(call, refused[0] < 0, "%s and %s have no common type", wick_dtype_name(refused[0]),
               wick_dtype_name(refused[1]));
  return WICK_OK;
}

wick_call wick_call_as(const wick_call *call, const wick_op *op, wick_ids args, wick_step *room) {
  *room = *call->step;
  room->op = op;
  room->args = args;
  return (wick_call){room, call->operands, call->cpu, call->scratch, call->error};
}

wick_tensor wick_as_tensor(const wick_operand *operand) {
  if (operand->kind == WICK_TENSOR) return *operand->tensor;
  if (operand->kind == WICK_DOUBLE)
    return (wick_tensor){.data = (void *)&operand->real, .dtype = WICK_FLOAT64};
  return (wick_tensor){.data = (void *)&operand->integer, .dtype = WICK_INT64};
}

static bool dtype_holds(wick_dtype dtype, const wick_operand *scalar) {
  const wick_dtype_traits *traits = &wick_dtypes[dtype];
  double value = wick_operand_real(scalar), largest = traits->largest;
  if (dtype == WICK_BOOL) return true;
  if (traits->category != WICK_CATEGORY_INTEGER) {
    bool has_infinity = !traits->is_storage_only || dtype == WICK_FLOAT8_E5M2;
    return isnan(value) || fabs(value) <= largest || (isinf(value) && has_infinity);
  }
  if (scalar->kind == WICK_DOUBLE)
    return value >= (traits->is_unsigned ? 0 : -largest - 1) && value < largest + 1;
  // A negative integer wraps around in an unsigned type.
  return value >= (traits->is_unsigned ? -largest : -largest - 1) && value <= largest;
}

wick_status wick_cast_scalar(const wick_call *call, int arg, wick_dtype dtype,
                             wick_element *element) {
  WICK_REQUIRE(call, dtype_holds(dtype, wick_arg(call, arg)), "the value %g does not fit in %s",
               wick_arg_real(call, arg), wick_dtype_name(dtype));
  wick_tensor scalar = wick_as_tensor(wick_arg(call, arg));
  wick_convert(wick_dense_row(element, dtype), wick_dense_row(scalar.data, scalar.dtype), 1);
  return WICK_OK;
}

wick_tensor wick_complex_part(const wick_tensor *t, int index) {
  wick_tensor part = *t;
  part.dtype = wick_dtypes[t->dtype].component;
  if (index) part.data = wick_at(&part, index);
  for (int d = 0; d < t->rank && part.dtype != t->dtype; d++) part.strides[d] *= 2;
  return part;
}

double wick_load_real(const wick_tensor *t, int64_t offset) {
  if (t->dtype == WICK_FLOAT32) return ((const float *)t->data)[offset];
  if (!WICK_DEVICE && t->dtype == WICK_FLOAT64) return ((const double *)t->data)[offset];
  if (!WICK_DEVICE && wick_is_half(t->dtype))
    return wick_half_decode(t->dtype, ((const uint16_t *)t->data)[offset]);
  double value = 0;
  wick_convert(wick_dense_row(&value, WICK_FLOAT64), wick_dense_row(wick_at(t, offset), t->dtype),
               1);
  return value;
}

void wick_store_real(const wick_tensor *t, int64_t offset, double value) {
  if (t->dtype == WICK_FLOAT32) {
    ((float *)t->data)[offset] = (float)value;
  } else if (!WICK_DEVICE && t->dtype == WICK_FLOAT64) {
    ((double *)t->data)[offset] = value;
  } else if (!WICK_DEVICE && wick_is_half(t->dtype)) {
    ((uint16_t *)t->data)[offset] = wick_half_encode(t->dtype, (float)value);
  } else {
    wick_convert(wick_dense_row(wick_at(t, offset), t->dtype), wick_dense_row(&value, WICK_FLOAT64),
                 1);
  }
}

float wick_round_to(wick_dtype dtype, float x) {
  if (dtype == WICK_FLOAT32 || dtype == WICK_FLOAT64) return x;
  if (!WICK_DEVICE && wick_is_half(dtype))
    return wick_half_decode(dtype, wick_half_encode(dtype, x));
  wick_element narrow;
  wick_convert(wick_dense_row(&narrow, dtype), wick_dense_row(&x, WICK_FLOAT32), 1);
  wick_convert(wick_dense_row(&x, WICK_FLOAT32), wick_dense_row(&narrow, dtype), 1);
  return x;
}

double wick_arg_element_or(const wick_call *call, int arg, int64_t index, double absent) {
  const wick_tensor *t = wick_arg_tensor_or_null(call, arg);
  return t ? wick_load_real(t, wick_offset_of(t, index)) : absent;
}
