// A device's compute pipelines: one for each shader and set of constants that a run has used.
#ifndef WICK_BACKENDS_VULKAN_DRIVER_PIPELINES_H
#define WICK_BACKENDS_VULKAN_DRIVER_PIPELINES_H

#include "backends/vulkan/driver/device.h"
#include "backends/vulkan/driver/shader.h"
#include "base/platform.h"
#include "base/threads.h"

enum { WICK_VK_CONSTANTS = 48, WICK_VK_PIPELINE_BUCKETS = 1024 };

typedef struct wick_vk_pipeline_key {
  const wick_vk_shader *shader;
  uint32_t constants[WICK_VK_CONSTANTS];  // by their constant_id
} wick_vk_pipeline_key;

// All have one layout: a uniform buffer, and then WICK_VK_BINDINGS storage buffers.
typedef struct wick_vk_pipelines {
  wick_vk_device *device;
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkPipelineCache cache;
  pthread_mutex_t lock;
  uint64_t batches;  // calls of wick_vk_pipelines_compile
  struct wick_vk_pipeline *buckets[WICK_VK_PIPELINE_BUCKETS];
} wick_vk_pipelines;

// `cache` is from wick_vk_pipelines_save, or anything else. Close them after a failure too.
wick_status wick_vk_pipelines_open(wick_vk_pipelines *self, wick_vk_device *device,
                                   wick_bytes cache, wick_error *error);
void wick_vk_pipelines_close(wick_vk_pipelines *self);

// Compiles those that are missing, on all of `threads`.
wick_status wick_vk_pipelines_compile(wick_vk_pipelines *self,
                                      const wick_vk_pipeline_key *const *keys, size_t count,
                                      const wick_threads *threads, wick_error *error);

// NULL unless it has been compiled.
VkPipeline wick_vk_pipeline_find(wick_vk_pipelines *self, const wick_vk_pipeline_key *key);

// Gives a block from malloc.
wick_status wick_vk_pipelines_save(wick_vk_pipelines *self, void **bytes, size_t *count,
                                   wick_error *error);

#endif
