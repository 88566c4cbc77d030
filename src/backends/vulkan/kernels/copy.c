#include "backends/vulkan/kernels/copy.h"

#include <string.h>

#include "backends/vulkan/kernels/walk.h"
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/core/view.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_copy_shader;

typedef struct copy_parameters {
  wick_vk_axes sizes, strides[2];
  int32_t count, to, from;
  uint32_t element[2];
} copy_parameters;

enum { FILLS = 255 };  // in place of the source's dtype

wick_dtype wick_vk_bits_dtype(const wick_tensor *tensor) {
  int64_t size = wick_item_size(tensor);
  return size == 1   ? WICK_UINT8
         : size == 2 ? WICK_INT16
         : size == 4 ? WICK_INT32
         : size == 8 ? WICK_INT64
                     : -1;
}

static bool can_cast(wick_dtype to, wick_dtype from) {
  if (to == WICK_FLOAT64) return wick_vk_is_float(from);
  return from == WICK_FLOAT64 ? to == WICK_FLOAT32 : wick_vk_is_real(to) && wick_vk_is_real(from);
}

static bool emit(wick_vk_encoder *encoder, const wick_tensor *to, const wick_tensor *from,
                 const void *element) {
  if (wick_numel(to) == 0) return true;
  bool casts = from && from->dtype != to->dtype;
  if (casts ? !can_cast(to->dtype, from->dtype) : wick_vk_bits_dtype(to) < 0) return false;
  wick_tensor both[] = {*to, from ? wick_tensor_expand(from, to) : *to};
  copy_parameters parameters = {.count = (int32_t)wick_numel(to)};
  int rank = wick_vk_walk(both, 2, &parameters.sizes, parameters.strides);
  wick_dtype to_dtype = casts ? to->dtype : wick_vk_bits_dtype(to);
  wick_dtype from_dtype = casts ? from->dtype : from ? to_dtype : FILLS;
  wick_vk_dispatch dispatch = {
      .pipeline = {&wick_vk_copy_shader,
                   {(uint32_t)rank, (uint32_t)to_dtype, (uint32_t)from_dtype}}};
  parameters.to = wick_vk_write(encoder, &dispatch, 0, to);
  if (from) parameters.from = wick_vk_read(encoder, &dispatch, 1, from);
  if (element) memcpy(parameters.element, element, (size_t)wick_item_size(to));
  return rank > 0 && wick_vk_emit(encoder, &dispatch, &parameters, sizeof parameters,
                                  wick_vk_groups(parameters.count, WICK_VK_GROUP), 1, 1);
}

bool wick_vk_copy(wick_vk_encoder *encoder, const wick_tensor *to, const wick_tensor *from) {
  return to->data == from->data || emit(encoder, to, from, NULL);
}

bool wick_vk_fill(wick_vk_encoder *encoder, const wick_tensor *to, const void *element) {
  return emit(encoder, to, NULL, element);
}

static bool encode_view(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor out = wick_view_target(call);
  return wick_vk_copy(encoder, &out, input);
}

static bool encode_cat(wick_vk_encoder *encoder, const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int dim = wick_wrap_dim(wick_arg_int(call, 1), out->rank);
  int64_t start = 0;
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    const wick_tensor *part = wick_arg_item(call, 0, i)->tensor;
    if (wick_numel(part) == 0) continue;
    wick_tensor place = wick_narrow(out, dim, start, part->sizes[dim]);
    if (!wick_vk_copy(encoder, &place, part)) return false;
    start += part->sizes[dim];
  }
  return true;
}

const wick_vk_kernel wick_vk_copy_kernels[] = {{.op = &wick_op_layout, .encode = encode_view},
                                               {.op = &wick_op_cat, .encode = encode_cat},
                                               {0}};
