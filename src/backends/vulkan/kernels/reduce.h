// Folds some dimensions of a tensor, as ops/core/reduce.h on the CPU.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_REDUCE_H
#define WICK_BACKENDS_VULKAN_KERNELS_REDUCE_H

#include "backends/vulkan/kernels/operand.h"

typedef enum wick_vk_fold {
  WICK_VK_SUM,
  WICK_VK_MEAN,
  WICK_VK_PRODUCT,
  WICK_VK_ANY,
  WICK_VK_LARGEST,  // these two give the place too
  WICK_VK_SMALLEST,
  WICK_VK_VARIANCE,  // these two give the mean too
  WICK_VK_INVERSE_DEVIATION,
} wick_vk_fold;

typedef struct wick_vk_reduction {
  wick_vk_fold fold;
  const wick_tensor *input;
  uint32_t dims;
  // Each has the dimensions that stay, with or without the others. `extra` may be NULL, and so may
  // `value` in a search.
  const wick_vk_operand *value, *extra;
  double correction;  // is taken from the count that divides
  float epsilon;      // is added to the variance of an inverse deviation
} wick_vk_reduction;

bool wick_vk_reduce(wick_vk_encoder *encoder, const wick_vk_reduction *reduction);

#endif
