// What the kernels of layers share: the C side of shaders/epilogue.glsl, and their ops' fields.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_EPILOGUE_H
#define WICK_BACKENDS_VULKAN_KERNELS_EPILOGUE_H

#include "backends/vulkan/kernels/kernels.h"
#include "ops/fused/layer.h"

// y = function(clamp(sum * scale + bias + residual * residual_scale, min, max)), for a matrix whose
// columns are adjacent. Strides are in elements.
typedef struct wick_vk_result {
  const wick_tensor *y, *residual;  // of one dtype; the second may be NULL
  int64_t columns, y_row, residual_row, residual_column;
  bool has_odd_offsets;    // the shader moves the matrices by other than a multiple of 4
  wick_vk_range channels;  // from wick_vk_pack_channels; or of no bytes, for `scale` and no bias
  float min, max, scale, residual_scale;
  wick_unary function;  // a leaky ReLU needs `channels`
} wick_vk_result;

// The first member of a shader's parameters.
typedef struct wick_vk_epilogue {
  int32_t y, y_row, residual, residual_row, residual_column, has_residual, columns, channel;
  float min, max, scale, residual_scale;
} wick_vk_epilogue;

// For a `pack`: puts each output channel's scale, bias and slope on the device.
wick_vk_range wick_vk_pack_channels(const wick_layer *layer);

// That of a float layer with one output, whose rows are dense.
wick_vk_result wick_vk_layer_result(const wick_layer *layer, wick_vk_range channels);

// Sets bindings 0 to 2, and the constants from 44 on.
wick_vk_epilogue wick_vk_bind_epilogue(wick_vk_encoder *encoder, wick_vk_dispatch *dispatch,
                                       const wick_vk_result *result);

// The `run` of a layer whose weights are on the device. The host is given such a step only if the
// driver cannot take one of its tensors, so it fails.
wick_status wick_vk_layer_run(const wick_call *call);

// For an op of one such layer.
#define WICK_VK_LAYER                                                                       \
  .signature = WICK_LAYER_SIGNATURE, .attribute_size = sizeof(wick_layer_params),           \
  .packed_args = 1u << WICK_LAYER_WEIGHT | 1u << WICK_LAYER_BIAS | 1u << WICK_LAYER_SCALE | \
                 1u << WICK_LAYER_BLOCK_SCALES | 1u << WICK_LAYER_SLOPES,                   \
  .overwrites = 1u << WICK_LAYER_RESIDUAL, .run = wick_vk_layer_run

#endif
