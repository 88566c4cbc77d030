// Pads, and the operators that continue a tensor around its ends: repeat and roll.
#include <string.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/walk.h"
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"
#include "ops/shape/edge_pad.h"

extern const wick_vk_shader wick_vk_pad_shader;

typedef struct pad_parameters {
  wick_vk_axes sizes, to_strides, from_sizes, from_strides, shifts;
  int32_t count, to, from;
  uint32_t element[2];
} pad_parameters;

// The input has the result's rank, and starts at `shifts` there.
typedef struct padding {
  wick_tensor out, input;
  int64_t shifts[WICK_MAX_RANK];
  wick_pad_mode mode;
  wick_element element;  // in place of zeros
} padding;

static bool emit_padding(wick_vk_encoder *encoder, const padding *self) {
  const wick_tensor *out = &self->out, *input = &self->input;
  if (wick_numel(input) == 0) return wick_vk_fill(encoder, out, &self->element);
  if (wick_vk_bits_dtype(out) < 0 || wick_numel(out) > INT32_MAX / 2) return false;
  pad_parameters p = {.sizes = {{1}}, .from_sizes = {{1, 1, 1, 1, 1, 1, 1, 1}}};
  int order[WICK_MAX_RANK], rank = 0;
  wick_tensor_order(out, order);
  for (int i = out->rank; i-- > 0;) {
    int d = order[i];
    int64_t size = input->sizes[d], shift = self->shifts[d];
    if (self->mode == WICK_PAD_CIRCULAR) shift = (shift % size - size) % size;
    if (out->sizes[d] == 1 && shift == 0) continue;
    if (rank == WICK_VK_WALK_RANK || wick_max(shift, -shift) > INT32_MAX / 2) return false;
    p.sizes.at[rank] = (int32_t)out->sizes[d];
    p.to_strides.at[rank] = (int32_t)out->strides[d];
    p.from_sizes.at[rank] = (int32_t)size;
    p.from_strides.at[rank] = (int32_t)input->strides[d];
    p.shifts.at[rank++] = (int32_t)shift;
  }
  wick_vk_dispatch dispatch = {
      .pipeline = {&wick_vk_pad_shader,
                   {(uint32_t)wick_max(rank, 1), (uint32_t)wick_vk_bits_dtype(out), self->mode}}};
  p.count = (int32_t)wick_numel(out);
  p.to = wick_vk_write(encoder, &dispatch, 0, out);
  p.from = wick_vk_read(encoder, &dispatch, 1, input);
  memcpy(p.element, &self->element, (size_t)wick_item_size(out));
  return wick_vk_emit(encoder, &dispatch, &p, sizeof p, wick_vk_groups(p.count, WICK_VK_GROUP), 1,
                      1);
}

static padding padding_of(const wick_call *call, wick_pad_mode mode) {
  return (padding){.out = *wick_out(call, 0), .input = *wick_arg_tensor(call, 0), .mode = mode};
}

static bool encode_pad(wick_vk_encoder *encoder, const wick_call *call) {
  bool is_constant = call->step->op == &wick_op_pad || call->step->op == &wick_op_pad_channels_last;
  padding self = padding_of(call, is_constant ? WICK_PAD_ZEROS : wick_edge_pad_mode(call));
  for (int i = 0; i < wick_arg_length(call, 1); i += 2)
    self.shifts[self.out.rank - 1 - i / 2] = wick_arg_int_at(call, 1, i);
  return (!is_constant || wick_cast_scalar(call, 2, self.out.dtype, &self.element) == WICK_OK) &&
         emit_padding(encoder, &self);
}

static bool encode_repeat(wick_vk_encoder *encoder, const wick_call *call) {
  padding self = padding_of(call, WICK_PAD_CIRCULAR);
  while (self.input.rank < self.out.rank) wick_tensor_insert_dim(&self.input, 0, 1, 0);
  return emit_padding(encoder, &self);
}

static bool encode_roll(wick_vk_encoder *encoder, const wick_call *call) {
  padding self = padding_of(call, WICK_PAD_CIRCULAR);
  bool is_flat = wick_arg_length(call, 2) == 0;
  if (is_flat && !wick_tensor_is_contiguous(&self.input)) return false;
  if (is_flat) self.out = wick_as_row(&self.out), self.input = wick_as_row(&self.input);
  for (int i = 0; i < wick_arg_length(call, 1); i++) {
    int dim = is_flat ? 0 : wick_wrap_dim(wick_arg_int_at(call, 2, i), self.out.rank);
    self.shifts[dim] += wick_arg_int_at(call, 1, i) % wick_max(self.out.sizes[dim], 1);
  }
  return emit_padding(encoder, &self);
}

const wick_vk_kernel wick_vk_pad_kernels[] = {
    {.op = &wick_op_pad, .encode = encode_pad},
    {.op = &wick_op_pad_channels_last, .encode = encode_pad},
    {.op = &wick_op_reflection_pad, .encode = encode_pad},
    {.op = &wick_op_replication_pad, .encode = encode_pad},
    {.op = &wick_op_edge_pad, .encode = encode_pad},
    {.op = &wick_op_repeat, .encode = encode_repeat},
    {.op = &wick_op_roll, .encode = encode_roll},
    {0}};
