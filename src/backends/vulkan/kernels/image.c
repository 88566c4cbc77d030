#include "backends/vulkan/kernels/image.h"

#include "backends/vulkan/kernels/copy.h"
#include "ops/nn/window.h"

enum { OUT, PLANES, INDICES, COORDINATES, TENSORS = COORDINATES + 3 };

static bool has_channels_in_fours(const wick_vk_image_parameters *p) {
  int32_t offsets = p->sizes.at[0];
  for (int i = 0; i < 3; i++) offsets |= p->input_sizes[i] > 1 ? p->input_strides[i] : 0;
  return offsets % 4 == 0 && wick_vk_lies_in_fours(p->to, &p->strides[OUT]) &&
         wick_vk_lies_in_fours(p->from, &p->strides[PLANES]);
}

bool wick_vk_emit_image(wick_vk_encoder *encoder, const wick_call *call, int axes,
                        wick_vk_dispatch *dispatch, wick_vk_image_parameters *parameters,
                        size_t bytes) {
  const wick_tensor *given = wick_arg_tensor(call, 0), *out = wick_out(call, 0),
                    *indices = wick_out(call, call->step->outs.count - 1);
  if (!wick_vk_is_float(out->dtype) || given->dtype != out->dtype) return false;
  wick_tensor input = wick_window_tensor(given, axes), tensors[TENSORS];
  for (int t = 0; t < TENSORS; t++) {
    tensors[t] = wick_window_tensor(t == INDICES ? indices : out, axes);
    for (int d = 0; d < input.rank; d++) {
      if (t == PLANES) tensors[t].strides[d] = d < 2 ? input.strides[d] : 0;
      if (t >= COORDINATES) tensors[t].strides[d] = d - 2 == t - COORDINATES;
    }
  }
  for (int i = 0; i < 3; i++) {
    parameters->input_sizes[i] = (int32_t)input.sizes[2 + i];
    parameters->input_strides[i] = (int32_t)input.strides[2 + i];
  }
  int rank = wick_vk_walk(tensors, TENSORS, &parameters->sizes, parameters->strides);
  parameters->count = (int32_t)wick_numel(out);
  parameters->to = wick_vk_write(encoder, dispatch, 0, out);
  parameters->from = wick_vk_read(encoder, dispatch, 1, given);
  if (indices != out) parameters->indices = wick_vk_write(encoder, dispatch, 2, indices);
  int width = has_channels_in_fours(parameters) ? 4 : 1;
  uint32_t *constants = dispatch->pipeline.constants;
  constants[0] = (uint32_t)rank, constants[1] = (uint32_t)width,
  constants[2] = (uint32_t)out->dtype;
  return rank > 0 && wick_vk_emit(encoder, dispatch, parameters, bytes,
                                  wick_vk_groups(parameters->count / width, WICK_VK_GROUP), 1, 1);
}
