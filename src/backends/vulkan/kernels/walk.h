// An invocation for each element of tensors of one shape and any strides: shaders/walk.glsl.
#ifndef WICK_BACKENDS_VULKAN_KERNELS_WALK_H
#define WICK_BACKENDS_VULKAN_KERNELS_WALK_H

#include "base/tensor.h"

enum { WICK_VK_WALK_RANK = 8, WICK_VK_GROUP = 128 };

// Of a window that one invocation walks alone. Its nested loops make up to five passes for a tap,
// and lavapipe ends them after 65,535.
enum { WICK_VK_MOST_TAPS = 1 << 13 };

// For each dimension, from the innermost: an ivec4[2] in a uniform block.
typedef struct wick_vk_axes {
  int32_t at[WICK_VK_WALK_RANK];
} wick_vk_axes;

// Orders the dimensions as the first tensor lies, and merges those that lie together in all. Fills
// `sizes`, and an entry of `strides` for each tensor. Gives the rank, which is at least 1, or else
// 0 if there are too many dimensions or elements.
int wick_vk_walk(const wick_tensor *tensors, int count, wick_vk_axes *sizes, wick_vk_axes *strides);

// Whether vectors along the innermost dimension are aligned, if its size is a multiple of 4.
bool wick_vk_lies_in_fours(int32_t start, const wick_vk_axes *strides);

// The workgroups of `size` that cover `count`.
static inline int64_t wick_vk_groups(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}

#endif
