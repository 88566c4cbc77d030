// Float convolutions and linear layers, whose weights are packed on the device.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_LAYERS_H
#define WICK_BACKENDS_VULKAN_KERNELS_LAYERS_H

#include "backends/vulkan/kernels/walk.h"
#include "ops/fused/layer.h"

// Their input's activation is at most a clamp or a leaky ReLU.
extern const wick_op wick_vk_op_conv, wick_vk_op_linear;

// Whether each of a convolution's several groups has one input channel, and a window that one
// invocation can walk. With a longer one it is a grouped convolution like any other.
static inline bool wick_vk_is_depthwise(const wick_layer *layer) {
  return layer->groups > 1 && layer->weight->sizes[1] == 1 &&
         wick_numel(layer->weight) <= WICK_VK_MOST_TAPS * layer->weight->sizes[0];
}

// The bytes on the device of weights of this dtype.
int64_t wick_vk_weight_bytes(const wick_layer *layer, wick_dtype dtype);

#endif
