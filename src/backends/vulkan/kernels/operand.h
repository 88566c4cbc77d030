// A tensor that lies in the plan's memory, or in a step's scratch memory.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_OPERAND_H
#define WICK_BACKENDS_VULKAN_KERNELS_OPERAND_H

#include "backends/vulkan/encoder.h"

typedef struct wick_vk_operand {
  wick_tensor tensor;
  wick_vk_range scratch;  // where it starts, if this has bytes
} wick_vk_operand;

static inline wick_vk_operand wick_vk_operand_of(const wick_tensor *tensor) {
  return (wick_vk_operand){.tensor = *tensor};
}

// As wick_vk_read and wick_vk_write.
static inline int32_t wick_vk_bind_operand(wick_vk_encoder *encoder, wick_vk_dispatch *dispatch,
                                           int binding, const wick_vk_operand *operand,
                                           bool writes) {
  if (operand->scratch.bytes == 0)
    return (writes ? wick_vk_write : wick_vk_read)(encoder, dispatch, binding, &operand->tensor);
  wick_vk_bind(encoder, dispatch, binding, operand->scratch, writes);
  return 0;
}

#endif
