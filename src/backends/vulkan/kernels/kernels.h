// The operators that can run on the device, and what their kernels share.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_KERNELS_H
#define WICK_BACKENDS_VULKAN_KERNELS_KERNELS_H

#include "backends/vulkan/encoder.h"

typedef struct wick_vk_kernel {
  const wick_op *op;
  // False leaves the call to the CPU: for a dtype, a size or an option that the shader lacks, and
  // for a scalar that the op refuses, so that its `run` words the error.
  bool (*encode)(wick_vk_encoder *encoder, const wick_call *call);
  bool is_heavy;  // it is worth a crossing
} wick_vk_kernel;

// NULL if the op has none.
const wick_vk_kernel *wick_vk_find_kernel(const wick_op *op);

#endif
