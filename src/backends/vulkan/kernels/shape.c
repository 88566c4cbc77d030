// Operators that copy between views, and those that make a tensor from its positions alone.
#include <math.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/map.h"
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"
#include "ops/shape/views.h"

static bool encode_copy(wick_vk_encoder *encoder, const wick_call *call) {
  return wick_vk_copy(encoder, wick_out(call, 0), wick_arg_tensor(call, 1));
}

static bool encode_flip(wick_vk_encoder *encoder, const wick_call *call) {
  wick_tensor from;
  return wick_flipped(call, &from) == WICK_OK && wick_vk_copy(encoder, wick_out(call, 0), &from);
}

static bool encode_shuffle(wick_vk_encoder *encoder, const wick_call *call) {
  wick_tensor to, from;
  wick_shuffled(call, &to, &from);
  return wick_vk_copy(encoder, &to, &from);
}

static bool encode_stack(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int dim = wick_wrap_dim(wick_arg_int(call, 1), out->rank);
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    wick_tensor place = wick_narrow(out, dim, i, 1);
    wick_tensor_remove_dim(&place, dim);
    if (!wick_vk_copy(encoder, &place, wick_arg_item(call, 0, i)->tensor)) return false;
  }
  return true;
}

static bool encode_scatter(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_view part;
  if (wick_scattered_part(call, &part) != WICK_OK) return false;
  part.tensor.data = wick_at(out, wick_numel(&part.tensor) > 0 ? part.offset : 0);
  return wick_vk_copy(encoder, out, wick_arg_tensor(call, 0)) &&
         wick_vk_copy(encoder, &part.tensor, wick_arg_tensor(call, 1));
}

static bool fill_with(wick_vk_encoder *encoder, const wick_tensor *out, const wick_operand *value) {
  if (value->kind == WICK_TENSOR) return wick_vk_copy(encoder, out, value->tensor);
  wick_tensor given = wick_as_tensor(value);
  wick_element element;
  wick_convert(wick_dense_row(&element, out->dtype), wick_dense_row(given.data, given.dtype), 1);
  return wick_vk_fill(encoder, out, &element);
}

static bool encode_fill(wick_vk_encoder *encoder, const wick_call *call) {
  return fill_with(encoder, wick_out(call, 0),
                   wick_arg(call, call->step->op != &wick_op_scalar_tensor));
}

static bool encode_zeros(wick_vk_encoder *encoder, const wick_call *call) {
  wick_operand value = {.kind = WICK_INT, .integer = call->step->op == &wick_op_ones};
  return fill_with(encoder, wick_out(call, 0), &value);
}

// The CPU counts in float64, which float32 matches only for whole numbers and binary fractions.
static bool encode_arange(wick_vk_encoder *encoder, const wick_call *call) {
  enum { FINEST_FRACTION = 256, MOST_FRACTIONS = 1 << 24 };
  const wick_tensor *out = wick_out(call, 0);
  wick_operand start = {.kind = WICK_INT, .integer = 0}, step = {.kind = WICK_INT, .integer = 1};
  if (call->step->op == &wick_op_arange) start = *wick_arg(call, 0), step = *wick_arg(call, 2);
  double first = wick_operand_real(&start), gap = wick_operand_real(&step);
  wick_vk_map map = {.is_whole = wick_vk_is_whole(out->dtype)};
  double parts = first == trunc(first) && gap == trunc(gap) ? 1 : FINEST_FRACTION;
  bool is_exact = first * parts == trunc(first * parts) && gap * parts == trunc(gap * parts) &&
                  (fabs(first) + fabs(gap) * (double)out->sizes[0]) * parts <= MOST_FRACTIONS;
  if (!map.is_whole && !is_exact) return false;
  wick_dtype dtype = map.is_whole ? WICK_INT64 : WICK_FLOAT32;
  wick_tensor steps = *out;
  steps.strides[0] = 1;
  wick_vk_map_push(&map, wick_vk_map_scalar(&map, &start, dtype));
  wick_vk_map_push(&map, wick_vk_map_position(&map, &steps));
  wick_vk_map_push(&map, wick_vk_map_scalar(&map, &step, dtype));
  wick_vk_map_apply(&map, &wick_op_add, 3);
  return wick_vk_map_emit(encoder, &map, out);
}

// where(column - row <= diagonal, input, 0), on the elements' bits.
static bool encode_tril(wick_vk_encoder *encoder, const wick_call *call) {
  wick_tensor out = *wick_out(call, 0), input = *wick_arg_tensor(call, 0);
  out.dtype = input.dtype = wick_vk_bits_dtype(&out);
  if (out.dtype < 0) return false;
  wick_tensor steps = {
      .rank = 2, .sizes = {wick_size(&out, -2), wick_size(&out, -1)}, .strides = {-1, 1}};
  wick_vk_map map = {.is_whole = true};
  wick_vk_map_push(&map, wick_vk_map_position(&map, &steps));
  wick_vk_map_push_int(&map, wick_arg_int(call, 1));
  wick_vk_map_apply(&map, &wick_op_le, 2);
  wick_vk_map_push_tensor(&map, &input);
  wick_vk_map_push_int(&map, 0);
  wick_vk_map_apply(&map, &wick_op_where, 3);
  return wick_vk_map_emit(encoder, &map, &out);
}

const wick_vk_kernel wick_vk_shape_kernels[] = {
    {.op = &wick_op_copy, .encode = encode_copy},
    {.op = &wick_op_flip, .encode = encode_flip},
    {.op = &wick_op_pixel_shuffle, .encode = encode_shuffle},
    {.op = &wick_op_pixel_unshuffle, .encode = encode_shuffle},
    {.op = &wick_op_stack, .encode = encode_stack},
    {.op = &wick_op_slice_scatter, .encode = encode_scatter},
    {.op = &wick_op_select_scatter, .encode = encode_scatter},
    {.op = &wick_op_diagonal_scatter, .encode = encode_scatter},
    {.op = &wick_op_fill, .encode = encode_fill},
    {.op = &wick_op_full, .encode = encode_fill},
    {.op = &wick_op_full_like, .encode = encode_fill},
    {.op = &wick_op_scalar_tensor, .encode = encode_fill},
    {.op = &wick_op_zeros, .encode = encode_zeros},
    {.op = &wick_op_ones, .encode = encode_zeros},
    {.op = &wick_op_empty, .encode = encode_zeros},
    {.op = &wick_op_empty_dim_order, .encode = encode_zeros},
    {.op = &wick_op_arange, .encode = encode_arange},
    {.op = &wick_op_arange_end, .encode = encode_arange},
    {.op = &wick_op_tril, .encode = encode_tril},
    {0}};
