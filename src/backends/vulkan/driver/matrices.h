// Cooperative matrices, which only a build with recent headers and a recent glslang can use.
#ifndef WICK_BACKENDS_VULKAN_DRIVER_MATRICES_H
#define WICK_BACKENDS_VULKAN_DRIVER_MATRICES_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// The shape of a product of cooperative matrices.
typedef struct wick_vk_matrix {
  uint32_t rows, columns, depth;
} wick_vk_matrix;

// What their shader needs.
enum { WICK_VK_MATRIX_EXTENSIONS = 4 };
extern const char *const wick_vk_matrix_extensions[WICK_VK_MATRIX_EXTENSIONS];

// For a device with those extensions: its largest product of float16 into float32 that the shader
// takes, or zeros.
wick_vk_matrix wick_vk_find_matrix(PFN_vkGetInstanceProcAddr look_up, VkInstance instance,
                                   VkPhysicalDevice device);

// Calls `create` with the features of those extensions too.
VkResult wick_vk_create_with_matrices(PFN_vkCreateDevice create, VkPhysicalDevice device,
                                      VkDeviceCreateInfo wanted, VkDevice *made);

#endif
