// Running models on a GPU, through Vulkan 1.1. wick.h states the rules for errors and for structs
// that begin with `size`.
//
// Open a GPU, and give it as wick_options.gpu when a model is loaded. That model's sessions then
// run there, and whatever the GPU has no kernel for runs on the CPU. The system's Vulkan loader is
// opened at run time, so a program starts without one.
#ifndef WICK_VULKAN_H
#define WICK_VULKAN_H

#include "wick.h"

#ifdef __cplusplus
extern "C" {
#endif

// What Wick uses beyond the core of Vulkan 1.1, where a driver has it.
enum {
  WICK_VULKAN_SUBGROUPS_AND_HALVES = 1,  // subgroup arithmetic, and 16-bit storage
  WICK_VULKAN_INTEGER_DOTS = 2,          // needs the first
  WICK_VULKAN_COOPERATIVE_MATRICES = 4,  // the same; only for half precision
};

typedef struct wick_vulkan_info {
  size_t index;
  char name[256];
  const char *type;  // "discrete", "integrated", "virtual", "software" or "other"
  uint32_t api_major, api_minor;
  uint32_t subgroup_size;
  uint32_t features;              // of those above
  uint64_t memory_bytes;          // of its largest heap
  uint64_t largest_tensor_bytes;  // that a shader can be given
  const char *obstacle;           // what it lacks that Wick needs, as a phrase; or NULL
} wick_vulkan_info;

// Fills up to `room` entries, and gives the number of devices that there are.
WICK_API wick_status wick_vulkan_list(wick_vulkan_info *devices, size_t room, size_t *count,
                                      wick_error *error);

// NULL gives all the defaults.
typedef struct wick_vulkan_options {
  size_t size;
  // A device's index in digits, or a part of its name in any case. NULL takes a discrete GPU before
  // an integrated one, and a software driver only if there is nothing else.
  const char *device;
  // Features to do without, as on a driver that gets one wrong. The number in the environment
  // variable WICK_VULKAN_AVOID is added.
  uint32_t avoided_features;
  uint64_t memory_limit;  // the most bytes to take from the driver at once; 0 sets no limit
  // From wick_vulkan_pipeline_cache. It is ignored if it is damaged or another driver's.
  const void *pipeline_cache;
  size_t pipeline_cache_bytes;
} wick_vulkan_options;

// Any number of models and threads may use a GPU at once. On failure `*gpu` is NULL.
WICK_API wick_status wick_vulkan_open(const wick_vulkan_options *options, wick_gpu **gpu,
                                      wick_error *error);

// It lasts until its models are closed too. NULL is ignored.
WICK_API void wick_vulkan_close(wick_gpu *gpu);

// Fails if the GPU has been lost, or was opened before a fork.
WICK_API wick_status wick_vulkan_check(wick_gpu *gpu, wick_error *error);

// The device that was chosen, with the features that are in use.
WICK_API const wick_vulkan_info *wick_vulkan_about(const wick_gpu *gpu);

// Gives the pipelines that have been compiled so far, so that a later open need not compile them.
// `*bytes` is a block of `*count` bytes for the caller to `free`. It begins with "WICKVKPC".
WICK_API wick_status wick_vulkan_pipeline_cache(wick_gpu *gpu, void **bytes, size_t *count,
                                                wick_error *error);

#ifdef __cplusplus
}
#endif

#endif
