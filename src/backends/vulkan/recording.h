// A schedule's commands as command buffers, which are submitted again until they change.
#ifndef WICK_BACKENDS_VULKAN_RECORDING_H
#define WICK_BACKENDS_VULKAN_RECORDING_H

#include "backends/vulkan/schedule.h"

// Zeros are an empty one.
typedef struct wick_vk_recording {
  wick_vk_commands commands;  // that it was made from
  bool is_whole;
  wick_vk_pool pool;
  VkDescriptorPool descriptors;
  VkQueryPool timestamps;
  WICK_VK_LIST(VkCommandBuffer) buffers;
} wick_vk_recording;

bool wick_vk_recording_matches(const wick_vk_recording *self, const wick_vk_schedule *schedule);

// `spaces` are the session's buffers, which must stay while the recording is in use.
wick_status wick_vk_record(wick_vk_recording *self, wick_vk_gpu *gpu,
                           const wick_vk_schedule *schedule, const wick_vk_buffer *spaces,
                           const wick_threads *threads, wick_error *error);

void wick_vk_recording_free(wick_vk_recording *self, wick_vk_device *device);

#endif
