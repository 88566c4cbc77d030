#include "backends/vulkan/driver/matrices.h"

#include <stdbool.h>

const char *const wick_vk_matrix_extensions[] = {
    "VK_KHR_cooperative_matrix", "VK_KHR_shader_float16_int8", "VK_KHR_vulkan_memory_model",
    "VK_EXT_subgroup_size_control"};

#if defined(VK_KHR_cooperative_matrix) && defined(WICK_GLSLANG_HAS_MATRICES)

typedef struct features {
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
  VkPhysicalDeviceShaderFloat16Int8Features halves;
  VkPhysicalDeviceVulkanMemoryModelFeatures memory;
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroups;
} features;

// Turns on those that the shader needs, and gives a chain of them that goes on to `rest`.
static void *chain_features(features *self, const void *rest) {
  *self =
      (features){{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, &self->halves,
                  .cooperativeMatrix = VK_TRUE},
                 {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, &self->memory,
                  .shaderFloat16 = VK_TRUE},
                 {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES, &self->subgroups,
                  .vulkanMemoryModel = VK_TRUE, .vulkanMemoryModelDeviceScope = VK_TRUE},
                 {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES, (void *)rest,
                  .computeFullSubgroups = VK_TRUE}};
  return &self->matrices;
}

static bool has_features(PFN_vkGetPhysicalDeviceFeatures2 get, VkPhysicalDevice device) {
  features found;
  VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                   .pNext = chain_features(&found, NULL)};
  get(device, &all);
  return found.matrices.cooperativeMatrix && found.halves.shaderFloat16 &&
         found.memory.vulkanMemoryModel && found.memory.vulkanMemoryModelDeviceScope &&
         found.subgroups.computeFullSubgroups;
}

static bool is_side(uint32_t size) { return size == 8 || size == 16; }

static bool suits(const VkCooperativeMatrixPropertiesKHR *kind) {
  return kind->AType == VK_COMPONENT_TYPE_FLOAT16_KHR && kind->BType == kind->AType &&
         kind->CType == VK_COMPONENT_TYPE_FLOAT32_KHR && kind->ResultType == kind->CType &&
         kind->scope == VK_SCOPE_SUBGROUP_KHR && !kind->saturatingAccumulation &&
         is_side(kind->MSize) && is_side(kind->NSize) && is_side(kind->KSize);
}

wick_vk_matrix wick_vk_find_matrix(PFN_vkGetInstanceProcAddr look_up, VkInstance instance,
                                   VkPhysicalDevice device) {
#define LOOK_UP(name) ((PFN_##name)look_up(instance, #name))
  enum { MOST_KINDS = 128 };
  PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
      LOOK_UP(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR);
  VkCooperativeMatrixPropertiesKHR kinds[MOST_KINDS];
  uint32_t count = MOST_KINDS;
  for (uint32_t i = 0; i < count; i++) {
    kinds[i] = (VkCooperativeMatrixPropertiesKHR){
        .sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
  }
  wick_vk_matrix best = {0, 0, 0};
  if (!list || !has_features(LOOK_UP(vkGetPhysicalDeviceFeatures2), device) ||
      list(device, &count, kinds) < VK_SUCCESS)
    return best;
  for (const VkCooperativeMatrixPropertiesKHR *kind = kinds; kind < kinds + count; kind++) {
    if (suits(kind) &&
        kind->MSize * kind->NSize * kind->KSize > best.rows * best.columns * best.depth)
      best = (wick_vk_matrix){kind->MSize, kind->NSize, kind->KSize};
  }
  return best;
}

VkResult wick_vk_create_with_matrices(PFN_vkCreateDevice create, VkPhysicalDevice device,
                                      VkDeviceCreateInfo wanted, VkDevice *made) {
  features more;
  wanted.pNext = chain_features(&more, wanted.pNext);
  return create(device, &wanted, NULL, made);
}

#else

wick_vk_matrix wick_vk_find_matrix(PFN_vkGetInstanceProcAddr look_up, VkInstance instance,
                                   VkPhysicalDevice device) {
  (void)look_up, (void)instance, (void)device;
  return (wick_vk_matrix){0, 0, 0};
}

VkResult wick_vk_create_with_matrices(PFN_vkCreateDevice create, VkPhysicalDevice device,
                                      VkDeviceCreateInfo wanted, VkDevice *made) {
  (void)create, (void)device, (void)wanted, (void)made;
  return VK_ERROR_FEATURE_NOT_PRESENT;
}

#endif
