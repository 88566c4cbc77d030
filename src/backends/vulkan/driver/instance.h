// The system's Vulkan loader, and the devices that it has.
#ifndef WICK_BACKENDS_VULKAN_DRIVER_INSTANCE_H
#define WICK_BACKENDS_VULKAN_DRIVER_INSTANCE_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "backends/vulkan/driver/matrices.h"
#include "base/error.h"
#include "wick/vulkan.h"

// What every shader may count on.
enum { WICK_VK_BINDINGS = 10, WICK_VK_MOST_INVOCATIONS = 256, WICK_VK_SHARED_BYTES = 16384 };

typedef struct wick_vk_functions {
  PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define INSTANCE(name) PFN_vk##name name;
#define DEVICE(name) PFN_vk##name name;
#include "backends/vulkan/driver/functions.def"
#undef INSTANCE
#undef DEVICE
} wick_vk_functions;

typedef struct wick_vk_adapter {
  VkPhysicalDevice handle;
  wick_vulkan_info info;
  VkPhysicalDeviceLimits limits;
  VkPhysicalDeviceMemoryProperties memory;
  uint64_t largest_allocation;
  wick_vk_matrix matrix;
  uint32_t queue_family, timestamp_bits;
  bool has_robust_access;
  bool is_portable;  // it lists VK_KHR_portability_subset, which must then be enabled
} wick_vk_adapter;

enum { WICK_VK_MOST_ADAPTERS = 64 };

typedef struct wick_vk_instance {
  VkInstance handle;
  wick_vk_functions vk;
  wick_vk_adapter *adapters;
  size_t adapter_count;
} wick_vk_instance;

// Close it after a failure too.
wick_status wick_vk_instance_open(wick_vk_instance *self, wick_error *error);
void wick_vk_instance_close(wick_vk_instance *self);

// `wanted` is as in wick_vulkan_options.
wick_status wick_vk_choose_adapter(const wick_vk_instance *self, const char *wanted,
                                   const wick_vk_adapter **chosen, wick_error *error);

// Words a result. `doing` is a phrase such as "create a buffer".
wick_status wick_vk_check(VkResult result, const char *doing, wick_error *error);

#endif
