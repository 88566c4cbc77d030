// Operators that need a whole row along one dimension, as ops/core/rows.h on the CPU.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_ROWS_H
#define WICK_BACKENDS_VULKAN_KERNELS_ROWS_H

#include "backends/vulkan/encoder.h"

// One workgroup takes a row. Beyond this its sums would be too long to stay accurate.
enum { WICK_VK_LONGEST_ROW = 1 << 19 };

typedef struct wick_vk_row_norm {
  const wick_tensor *weight, *bias;  // dense, or NULL
  float epsilon;
  bool is_rms;
} wick_vk_row_norm;

// Normalizes along the last dimension.
bool wick_vk_normalize_rows(wick_vk_encoder *encoder, const wick_tensor *out,
                            const wick_tensor *input, const wick_vk_row_norm *norm);

#endif
