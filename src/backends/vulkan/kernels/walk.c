#include "backends/vulkan/kernels/walk.h"

int wick_vk_walk(const wick_tensor *tensors, int count, wick_vk_axes *sizes,
                 wick_vk_axes *strides) {
  if (wick_numel(tensors) > INT32_MAX / 2) return 0;
  int order[WICK_MAX_RANK], rank = 0;
  wick_tensor_order(tensors, order);
  *sizes = (wick_vk_axes){{1}};
  for (int t = 0; t < count; t++) strides[t] = (wick_vk_axes){{0}};
  for (int i = tensors->rank; i-- > 0;) {
    int d = order[i];
    if (tensors->sizes[d] == 1) continue;
    bool merges = rank > 0;
    for (int t = 0; merges && t < count; t++)
      merges = tensors[t].strides[d] == (int64_t)strides[t].at[rank - 1] * sizes->at[rank - 1];
    if (merges) {
      sizes->at[rank - 1] *= (int32_t)tensors->sizes[d];
      continue;
    }
    if (rank == WICK_VK_WALK_RANK) return 0;
    for (int t = 0; t < count; t++) strides[t].at[rank] = (int32_t)tensors[t].strides[d];
    sizes->at[rank++] = (int32_t)tensors->sizes[d];
  }
  return rank ? rank : 1;
}

bool wick_vk_lies_in_fours(int32_t start, const wick_vk_axes *strides) {
  for (int d = 1; d < WICK_VK_WALK_RANK; d++) start |= strides->at[d];
  return strides->at[0] == 1 && start % 4 == 0;
}
