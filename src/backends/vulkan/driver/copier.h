// Copies between the host and a device's buffers outside a plan's commands: weights and state.
#ifndef WICK_BACKENDS_VULKAN_DRIVER_COPIER_H
#define WICK_BACKENDS_VULKAN_DRIVER_COPIER_H

#include "backends/vulkan/driver/device.h"

// It starts as zeros but for `device`, and takes its staging memory when it is first used.
typedef struct wick_vk_copier {
  wick_vk_device *device;
  wick_vk_pool pool;
  VkCommandBuffer commands;
  wick_vk_buffer staging;
  int64_t used;  // of that, by copies that have been recorded but have not run
} wick_vk_copier;

// `from` is read now, and has arrived after the next flush or download. Uploads between two of
// those may not overlap. A failure drops all that have not arrived.
wick_status wick_vk_upload(wick_vk_copier *self, VkBuffer to, int64_t offset, const void *from,
                           int64_t bytes, wick_error *error);
wick_status wick_vk_flush(wick_vk_copier *self, wick_error *error);

wick_status wick_vk_download(wick_vk_copier *self, void *to, VkBuffer from, int64_t offset,
                             int64_t bytes, wick_error *error);

// It may be used again afterwards.
void wick_vk_copier_free(wick_vk_copier *self);

#endif
