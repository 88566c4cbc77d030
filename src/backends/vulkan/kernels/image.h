// What pools and resizes share: an invocation for each pixel of the result, and for four channels
// where they lie together. See shaders/image.glsl.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_IMAGE_H
#define WICK_BACKENDS_VULKAN_KERNELS_IMAGE_H

#include "backends/vulkan/encoder.h"
#include "backends/vulkan/kernels/walk.h"

enum { WICK_VK_IMAGE_CONSTANTS = 3 };  // a shader's own follow

// The start of a uniform block.
typedef struct wick_vk_image_parameters {
  wick_vk_axes sizes, strides[6];
  int32_t input_sizes[4], input_strides[4];
  int32_t count, to, from, indices;
} wick_vk_image_parameters;

// For a call that changes the last `axes` dimensions of its first argument, and may give indices
// too. `parameters` is the start of a block of `bytes`, and is filled here.
bool wick_vk_emit_image(wick_vk_encoder *encoder, const wick_call *call, int axes,
                        wick_vk_dispatch *dispatch, wick_vk_image_parameters *parameters,
                        size_t bytes);

#endif
