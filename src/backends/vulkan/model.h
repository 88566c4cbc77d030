// A model's weights on the device, which all of its sessions share.
#ifndef WICK_BACKENDS_VULKAN_MODEL_H
#define WICK_BACKENDS_VULKAN_MODEL_H

#include "backends/vulkan/driver/copier.h"
#include "backends/vulkan/gpu.h"
#include "backends/vulkan/list.h"

// No driver asks more of a binding's offset.
enum { WICK_VK_ALIGNMENT = 256 };

// The buffers of a session, and then any of its model's.
typedef enum wick_vk_space {
  WICK_VK_WORKSPACE,
  WICK_VK_STATE,
  WICK_VK_BORROWED,  // what lies outside the host's workspace, such as the caller's inputs
  WICK_VK_SCRATCH,
  WICK_VK_PARAMETERS,
  WICK_VK_HOST_PARAMETERS,
  WICK_VK_UPLOADS,
  WICK_VK_DOWNLOADS,
  WICK_VK_WEIGHTS,
} wick_vk_space;

// It has no padding, so that commands are compared as bytes.
typedef struct wick_vk_range {
  VkBuffer weights;  // in that space
  int64_t space, offset, bytes;
} wick_vk_range;

typedef struct wick_vk_constant {
  const void *data;
  int64_t bytes;
  wick_vk_range range;
  struct wick_vk_constant *children[2];  // of a digital search tree
} wick_vk_constant;

struct wick_gpu_model {
  wick_vk_gpu *gpu;
  pthread_mutex_t lock;  // once it is loaded
  WICK_VK_LIST(wick_vk_buffer) blocks;
  int64_t block_bytes;  // in all
  wick_vk_range room;   // what is left of the block that small weights share
  wick_vk_constant *constants;
  wick_vk_copier copier;
  wick_error failure;  // the first of packing, which cannot report one itself
};

wick_status wick_vk_model_open(wick_gpu *gpu, wick_gpu_model **model, wick_error *error);
wick_status wick_vk_model_finish(wick_gpu_model *self, wick_error *error);
void wick_vk_model_close(wick_gpu_model *self);

// For an op's `pack`, which keeps only the ranges on the host. The first gives zeros to fill, or
// NULL after a failure. The second frees them, and gives their place on the device.
void *wick_vk_begin_weights(wick_gpu_model *self, int64_t bytes);
wick_vk_range wick_vk_end_weights(wick_gpu_model *self, void *weights, int64_t bytes);

// The device's copy of a constant that stays on the host too, which is made when it is first asked
// for. Any session may call this.
wick_status wick_vk_find_constant(wick_gpu_model *self, const void *data, int64_t bytes,
                                  wick_vk_range *range, wick_error *error);

#endif
