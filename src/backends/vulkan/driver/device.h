// An open device: its one queue, and the buffers that are made on it.
#ifndef WICK_BACKENDS_VULKAN_DRIVER_DEVICE_H
#define WICK_BACKENDS_VULKAN_DRIVER_DEVICE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "backends/vulkan/driver/instance.h"

typedef struct wick_vk_device {
  wick_vk_instance instance;
  wick_vk_adapter adapter;  // with the features that are in use
  VkDevice handle;
  const wick_vk_functions *vk;
  VkQueue queue;
  pthread_mutex_t queue_lock;
  uint64_t memory_limit;
  atomic_uint_least64_t memory_used;
  atomic_bool is_lost;
  pid_t process;
} wick_vk_device;

// Close it after a failure too.
wick_status wick_vk_device_open(wick_vk_device *self, const wick_vulkan_options *options,
                                wick_error *error);
void wick_vk_device_close(wick_vk_device *self);

// A driver's threads and handles do not survive fork, so a child may neither use nor free them.
bool wick_vk_is_inherited(const wick_vk_device *self);

// Fails if the device is lost or inherited.
wick_status wick_vk_require_usable(wick_vk_device *self, wick_error *error);

// Command buffers, which belong to one thread at a time, and the fence that they are waited for by.
typedef struct wick_vk_pool {
  VkCommandPool handle;
  VkFence fence;
} wick_vk_pool;

// Close it after a failure too. Zeros are a closed one.
wick_status wick_vk_pool_open(wick_vk_device *device, wick_vk_pool *pool, wick_error *error);
void wick_vk_pool_close(wick_vk_device *device, wick_vk_pool *pool);
wick_status wick_vk_pool_take(wick_vk_device *device, wick_vk_pool *pool, VkCommandBuffer *commands,
                              wick_error *error);

// These surround the recording of a command buffer. It then sees what earlier ones have written,
// and the host sees what it writes.
wick_status wick_vk_begin(wick_vk_device *device, VkCommandBuffer commands, wick_error *error);
wick_status wick_vk_end(wick_vk_device *device, VkCommandBuffer commands, wick_error *error);

// Later copies and dispatches wait for the earlier ones.
void wick_vk_barrier(wick_vk_device *device, VkCommandBuffer commands);

// Runs a command buffer to its end.
wick_status wick_vk_submit(wick_vk_device *device, wick_vk_pool *pool, VkCommandBuffer commands,
                           wick_error *error);

typedef enum wick_vk_memory_kind {
  WICK_VK_ON_DEVICE,
  WICK_VK_HOST_WRITES,
  WICK_VK_HOST_READS,
} wick_vk_memory_kind;

// Zeros are a buffer of no bytes.
typedef struct wick_vk_buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  int64_t bytes;
  char *mapped;  // NULL on the device
} wick_vk_buffer;

// Makes a buffer anew, without its contents. On failure it has no bytes.
wick_status wick_vk_buffer_resize(wick_vk_device *device, wick_vk_buffer *buffer,
                                  wick_vk_memory_kind kind, int64_t bytes, wick_error *error);
void wick_vk_buffer_free(wick_vk_device *device, wick_vk_buffer *buffer);

#endif
