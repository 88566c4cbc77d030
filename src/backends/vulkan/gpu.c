#include "backends/vulkan/gpu.h"

#include <stdlib.h>

void wick_vk_gpu_release(wick_vk_gpu *gpu) {
  if (atomic_fetch_sub(&gpu->users, 1) > 1 || wick_vk_is_inherited(&gpu->device)) return;
  wick_vk_pipelines_close(&gpu->pipelines);
  wick_vk_device_close(&gpu->device);
  free((void *)gpu->backend.lowering);
  free(gpu);
}
