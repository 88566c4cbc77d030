// Nearest, linear and cubic resizes of floats. The antialiased ones stay on the CPU.
#include "ops/nn/resize.h"

#include "backends/vulkan/kernels/image.h"
#include "backends/vulkan/kernels/kernels.h"
#include "ops/ops.h"

extern const wick_vk_shader wick_vk_resize_shader;

enum { IS_NEAREST = WICK_VK_IMAGE_CONSTANTS, TAPS };
enum { LONGEST_AXIS = 1 << 22 };  // a float holds each position and its half

typedef struct resize_parameters {
  wick_vk_image_parameters image;
  float steps[4], centres[4];
} resize_parameters;

static bool encode_resize(wick_vk_encoder *encoder, const wick_call *call) {
  wick_resize_axis axes[3];
  wick_resize_read_axes(call, axes);
  bool is_nearest = axes[2].filter < WICK_LINEAR;
  wick_vk_dispatch dispatch = {.pipeline = {&wick_vk_resize_shader, {[IS_NEAREST] = is_nearest}}};
  resize_parameters p = {.steps = {0}};
  for (int i = 0; i < 3; i++) {
    const wick_resize_axis *axis = &axes[i];
    if (wick_max(axis->from, axis->to) > LONGEST_AXIS) return false;
    p.steps[i] = (float)axis->step;
    p.centres[i] = axis->filter == WICK_NEAREST || axis->aligns_corners ? 0 : 0.5f;
    dispatch.pipeline.constants[TAPS + i] = is_nearest || wick_resize_keeps_pixels(axis) ? 1
                                            : axis->filter == WICK_CUBIC                 ? 4
                                                                                         : 2;
  }
  return wick_vk_emit_image(encoder, call, wick_out(call, 0)->rank - 2, &dispatch, &p.image,
                            sizeof p);
}

const wick_vk_kernel wick_vk_resize_kernels[] = {
    {.op = &wick_op_upsample_nearest2d, .encode = encode_resize},
    {.op = &wick_op_upsample_bilinear2d, .encode = encode_resize},
    {.op = &wick_op_resize_nearest1d, .encode = encode_resize},
    {.op = &wick_op_resize_nearest2d, .encode = encode_resize},
    {.op = &wick_op_resize_nearest3d, .encode = encode_resize},
    {.op = &wick_op_resize_nearest_exact1d, .encode = encode_resize},
    {.op = &wick_op_resize_nearest_exact2d, .encode = encode_resize},
    {.op = &wick_op_resize_nearest_exact3d, .encode = encode_resize},
    {.op = &wick_op_resize_linear1d, .encode = encode_resize},
    {.op = &wick_op_resize_linear2d, .encode = encode_resize},
    {.op = &wick_op_resize_linear3d, .encode = encode_resize},
    {.op = &wick_op_resize_cubic2d, .encode = encode_resize},
    {0}};
