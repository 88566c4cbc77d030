// What wick_vulkan_open gives.
#ifndef WICK_BACKENDS_VULKAN_GPU_H
#define WICK_BACKENDS_VULKAN_GPU_H

#include "backends/backend.h"
#include "backends/vulkan/driver/pipelines.h"
#include "runtime/gpu.h"

typedef struct wick_vk_gpu {
  wick_gpu base;
  wick_backend backend;
  wick_vk_device device;
  wick_vk_pipelines pipelines;
  atomic_size_t users;  // the caller, and each model
} wick_vk_gpu;

// Closes it after its last user.
void wick_vk_gpu_release(wick_vk_gpu *gpu);

#endif
