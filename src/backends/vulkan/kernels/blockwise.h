// Linear blockwise layers, whose weights stay at 4 or 8 bits on the device.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_BLOCKWISE_H
#define WICK_BACKENDS_VULKAN_KERNELS_BLOCKWISE_H

#include "ops/fused/layer.h"

// An input that is quantized comes from wick::quantize_rows, as one group of int8.
extern const wick_op wick_vk_op_blockwise_linear;

// Of the largest buffer that a layer packs.
int64_t wick_vk_blockwise_bytes(const wick_layer *layer);

#endif
