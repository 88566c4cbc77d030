// Copies and casts between tensors of any strides, as ops/core/copy.h on the CPU.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_COPY_H
#define WICK_BACKENDS_VULKAN_KERNELS_COPY_H

#include "backends/vulkan/kernels/kernels.h"

// Whether shaders/tensor.glsl reads and writes this dtype as floats.
static inline bool wick_vk_is_float(wick_dtype dtype) {
  return dtype == WICK_FLOAT32 || wick_is_half(dtype);
}

// The same for integers and booleans, and for either.
static inline bool wick_vk_is_whole(wick_dtype dtype) {
  return dtype <= WICK_INT64 || dtype == WICK_BOOL;
}
static inline bool wick_vk_is_real(wick_dtype dtype) {
  return wick_vk_is_float(dtype) || wick_vk_is_whole(dtype);
}

// An integer dtype whose elements are as large, so that bits stay as they are; or -1.
wick_dtype wick_vk_bits_dtype(const wick_tensor *tensor);

// `from` broadcasts to `to`, and is cast to its dtype. Nothing is done if it lies there already.
bool wick_vk_copy(wick_vk_encoder *encoder, const wick_tensor *to, const wick_tensor *from);

// `element` has the dtype of `to`.
bool wick_vk_fill(wick_vk_encoder *encoder, const wick_tensor *to, const void *element);

#endif
