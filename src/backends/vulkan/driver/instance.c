#include "backends/vulkan/driver/instance.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__APPLE__)
#define LOADER "libvulkan.1.dylib"
#elif defined(__ANDROID__)
#define LOADER "libvulkan.so"
#else
#define LOADER "libvulkan.so.1"
#endif

// The best first.
static const struct {
  VkPhysicalDeviceType type;
  const char *name;
} types[] = {{VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, "discrete"},
             {VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, "integrated"},
             {VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU, "virtual"},
             {VK_PHYSICAL_DEVICE_TYPE_OTHER, "other"},
             {VK_PHYSICAL_DEVICE_TYPE_CPU, "software"}};
enum { SOFTWARE = WICK_COUNT(types) - 1 };

wick_status wick_vk_check(VkResult result, const char *doing, wick_error *error) {
  switch (result) {
    case VK_SUCCESS: return WICK_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory: Vulkan cannot %s", doing);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return WICK_FAIL(error, WICK_OUT_OF_MEMORY, "the GPU has too little memory to %s", doing);
    case VK_ERROR_DEVICE_LOST:
      return WICK_FAIL(error, WICK_GPU_ERROR,
                       "the GPU was lost, and cannot %s; open it and load the model again, or use "
                       "the CPU",
                       doing);
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return WICK_FAIL(error, WICK_GPU_ERROR,
                       "there is no driver for Vulkan 1.1; install the GPU's, or use the CPU");
    default:
      return WICK_FAIL(error, WICK_GPU_ERROR, "Vulkan cannot %s: VkResult %d", doing, (int)result);
  }
}

static bool has_extension(const VkExtensionProperties *list, uint32_t count, const char *name) {
  while (count > 0 && strcmp(list[count - 1].extensionName, name) != 0) count--;
  return count > 0;
}

static void find_queue(const wick_vk_functions *vk, wick_vk_adapter *self) {
  VkQueueFamilyProperties families[16];
  uint32_t count = WICK_COUNT(families);
  vk->GetPhysicalDeviceQueueFamilyProperties(self->handle, &count, families);
  while (self->queue_family < count &&
         !(families[self->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    self->queue_family++;
  if (self->queue_family == count) self->info.obstacle = "a compute queue";
  if (self->queue_family < count)
    self->timestamp_bits = families[self->queue_family].timestampValidBits;
}

static void find_features(const wick_vk_instance *instance, wick_vk_adapter *self,
                          const VkExtensionProperties *extensions, uint32_t count) {
  const wick_vk_functions *vk = &instance->vk;
  VkPhysicalDeviceMaintenance3Properties sizes = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroups = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, .pNext = &sizes};
  VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                            .pNext = &subgroups};
  vk->GetPhysicalDeviceProperties2(self->handle, &properties);
  self->info.subgroup_size = subgroups.subgroupSize;
  self->largest_allocation = sizes.maxMemoryAllocationSize;

  VkPhysicalDeviceShaderIntegerDotProductFeaturesKHR dots = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES_KHR};
  VkPhysicalDevice16BitStorageFeatures halves = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES};
  if (has_extension(extensions, count, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME))
    halves.pNext = &dots;
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                        .pNext = &halves};
  vk->GetPhysicalDeviceFeatures2(self->handle, &features);
  self->has_robust_access = features.features.robustBufferAccess;
  self->is_portable = has_extension(extensions, count, "VK_KHR_portability_subset");
  if (!halves.storageBuffer16BitAccess ||
      !(subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) ||
      !(subgroups.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT))
    return;
  self->info.features = WICK_VULKAN_SUBGROUPS_AND_HALVES |
                        (dots.shaderIntegerDotProduct ? WICK_VULKAN_INTEGER_DOTS : 0);
  for (int i = 0; i < WICK_VK_MATRIX_EXTENSIONS; i++) {
    if (!has_extension(extensions, count, wick_vk_matrix_extensions[i])) return;
  }
  // Lavapipe offers matrices with subgroups of 16 too, but then crashes as it compiles a product.
  if (strstr(self->info.name, "llvmpipe") && subgroups.subgroupSize != 8) return;
  self->matrix = wick_vk_find_matrix(vk->GetInstanceProcAddr, instance->handle, self->handle);
  if (self->matrix.rows) self->info.features |= WICK_VULKAN_COOPERATIVE_MATRICES;
}

static const char *find_obstacle(const VkPhysicalDeviceProperties *properties) {
  const VkPhysicalDeviceLimits *limits = &properties->limits;
  if (properties->apiVersion < VK_API_VERSION_1_1) return "Vulkan 1.1";
  if (limits->maxPerStageDescriptorStorageBuffers < WICK_VK_BINDINGS)
    return "10 storage buffers in a shader";
  bool has_groups = limits->maxComputeWorkGroupInvocations >= WICK_VK_MOST_INVOCATIONS &&
                    limits->maxComputeWorkGroupSize[0] >= WICK_VK_MOST_INVOCATIONS;
  return has_groups ? NULL : "workgroups of 256";
}

static wick_status describe(const wick_vk_instance *instance, wick_vk_adapter *self,
                            wick_error *error) {
  const wick_vk_functions *vk = &instance->vk;
  VkPhysicalDeviceProperties properties;
  vk->GetPhysicalDeviceProperties(self->handle, &properties);
  vk->GetPhysicalDeviceMemoryProperties(self->handle, &self->memory);
  wick_vulkan_info *info = &self->info;
  self->limits = properties.limits;
  snprintf(info->name, sizeof info->name, "%.255s", properties.deviceName);
  wick_text_sanitize(info->name);
  info->type = "other";
  for (size_t i = 0; i < WICK_COUNT(types); i++) {
    if (types[i].type == properties.deviceType) info->type = types[i].name;
  }
  info->api_major = VK_API_VERSION_MAJOR(properties.apiVersion);
  info->api_minor = VK_API_VERSION_MINOR(properties.apiVersion);
  // Shaders count bytes in 31 bits.
  info->largest_tensor_bytes = (uint64_t)wick_min(self->limits.maxStorageBufferRange, INT32_MAX);
  for (uint32_t i = 0; i < self->memory.memoryHeapCount; i++) {
    const VkMemoryHeap *heap = &self->memory.memoryHeaps[i];
    if (heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT && heap->size > info->memory_bytes)
      info->memory_bytes = heap->size;
  }
  info->obstacle = find_obstacle(&properties);
  if (info->obstacle) return WICK_OK;
  find_queue(vk, self);

  uint32_t count = 0;
  WICK_TRY(wick_vk_check(vk->EnumerateDeviceExtensionProperties(self->handle, NULL, &count, NULL),
                         "list a device's extensions", error));
  VkExtensionProperties *extensions = calloc((size_t)count + 1, sizeof *extensions);
  WICK_CHECK(error, extensions, WICK_OUT_OF_MEMORY, "out of memory");
  VkResult result = vk->EnumerateDeviceExtensionProperties(self->handle, NULL, &count, extensions);
  if (result == VK_SUCCESS) find_features(instance, self, extensions, count);
  free(extensions);
  return wick_vk_check(result, "list a device's extensions", error);
}

// The loader is never closed, since drivers leave threads and exit handlers behind.
static wick_status create_instance(wick_vk_instance *self, wick_error *error) {
  void *library = dlopen(LOADER, RTLD_NOW | RTLD_LOCAL);
  void *entry = library ? dlsym(library, "vkGetInstanceProcAddr") : NULL;
  WICK_CHECK(error, entry, WICK_GPU_ERROR,
             "there is no Vulkan loader (%s); install one and the GPU's driver, or use the CPU",
             dlerror());
  wick_vk_functions *vk = &self->vk;
  memcpy((void *)&vk->GetInstanceProcAddr, (const void *)&entry, sizeof entry);
  PFN_vkCreateInstance create =
      (PFN_vkCreateInstance)vk->GetInstanceProcAddr(NULL, "vkCreateInstance");
  bool is_recent = create && vk->GetInstanceProcAddr(NULL, "vkEnumerateInstanceVersion");
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .pEngineName = "Wick",
                                   .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo wanted = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
  VkInstance handle = VK_NULL_HANDLE;
  WICK_TRY(wick_vk_check(is_recent ? create(&wanted, NULL, &handle) : VK_ERROR_INCOMPATIBLE_DRIVER,
                         "start", error));
  self->handle = handle;
  bool has_all = true;
#define INSTANCE(name) \
  has_all &= (vk->name = (PFN_vk##name)vk->GetInstanceProcAddr(handle, "vk" #name)) != NULL;
#define DEVICE(name)
#include "backends/vulkan/driver/functions.def"
  return wick_vk_check(has_all ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER, "start", error);
}

wick_status wick_vk_instance_open(wick_vk_instance *self, wick_error *error) {
  *self = (wick_vk_instance){.handle = VK_NULL_HANDLE};
  WICK_TRY(create_instance(self, error));
  VkPhysicalDevice handles[WICK_VK_MOST_ADAPTERS];
  uint32_t count = WICK_VK_MOST_ADAPTERS;
  VkResult result = self->vk.EnumeratePhysicalDevices(self->handle, &count, handles);
  if (result == VK_ERROR_INITIALIZATION_FAILED) return WICK_OK;  // no driver found its device
  if (result != VK_INCOMPLETE) WICK_TRY(wick_vk_check(result, "list its devices", error));
  self->adapters = calloc((size_t)count + 1, sizeof *self->adapters);
  WICK_CHECK(error, self->adapters, WICK_OUT_OF_MEMORY, "out of memory");
  for (size_t i = 0; i < count; i++) {
    self->adapters[i] = (wick_vk_adapter){.handle = handles[i], .info.index = i};
    WICK_TRY(describe(self, &self->adapters[i], error));
  }
  self->adapter_count = count;
  return WICK_OK;
}

void wick_vk_instance_close(wick_vk_instance *self) {
  if (self->handle && self->vk.DestroyInstance) self->vk.DestroyInstance(self->handle, NULL);
  free(self->adapters);
}

static bool is_wanted(const wick_vulkan_info *info, const char *wanted) {
  if (!wanted || !*wanted) return true;
  bool is_index = wanted[strspn(wanted, "0123456789")] == '\0';
  return is_index ? strtoull(wanted, NULL, 10) == info->index
                  : strcasestr(info->name, wanted) != NULL;
}

// A GPU that Wick cannot use still comes before a software driver, so that the caller hears of it.
static size_t rank_of(const wick_vulkan_info *info) {
  size_t rank = 0;
  while (strcmp(types[rank].name, info->type) != 0) rank++;
  return rank == SOFTWARE ? (size_t)2 * SOFTWARE + (info->obstacle != NULL)
                          : rank + (info->obstacle ? SOFTWARE : 0);
}

wick_status wick_vk_choose_adapter(const wick_vk_instance *self, const char *wanted,
                                   const wick_vk_adapter **chosen, wick_error *error) {
  WICK_CHECK(error, self->adapter_count > 0, WICK_GPU_ERROR,
             "Vulkan has no device; install the GPU's driver, or use the CPU");
  const wick_vk_adapter *best = NULL;
  char names[600] = "";
  for (size_t i = 0; i < self->adapter_count; i++) {
    const wick_vulkan_info *info = &self->adapters[i].info;
    size_t length = strlen(names);
    snprintf(names + length, sizeof names - length, "%s%zu: %.80s", i ? ", " : "", i, info->name);
    if (is_wanted(info, wanted) && (!best || rank_of(info) < rank_of(&best->info)))
      best = &self->adapters[i];
  }
  WICK_CHECK(error, best, WICK_BAD_ARGUMENT, "Vulkan has no device \"%.100s\"; it has %s", wanted,
             names);
  WICK_CHECK(error, !best->info.obstacle, WICK_GPU_ERROR, "%s lacks %s, which Wick needs",
             best->info.name, best->info.obstacle);
  *chosen = best;
  return WICK_OK;
}

wick_status wick_vulkan_list(wick_vulkan_info *devices, size_t room, size_t *count,
                             wick_error *error) {
  WICK_CHECK(error, count && (devices || room == 0), WICK_BAD_ARGUMENT,
             "the place for the devices or their count is NULL");
  wick_vk_instance instance;
  wick_status status = wick_vk_instance_open(&instance, error);
  *count = instance.adapter_count;
  for (size_t i = 0; i < room && i < *count; i++) devices[i] = instance.adapters[i].info;
  wick_vk_instance_close(&instance);
  return status;
}
