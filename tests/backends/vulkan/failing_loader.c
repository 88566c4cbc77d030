// Stands in for Vulkan's loader, and lets one chosen call fail. REAL_LOADER is the real one's path.
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#ifndef REAL_LOADER
#define REAL_LOADER ""
#endif

// For the test to set. The call that takes the first to 0 gives the second.
atomic_int calls_left;
int failure;
unsigned largest_binding;  // or 0 for the driver's own

// Each takes at most six integers or pointers.
// clang-format off
#define EACH(X) \
  X(CreateDevice) X(EnumeratePhysicalDevices) X(AllocateCommandBuffers) X(AllocateDescriptorSets) \
  X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) X(CreateBuffer) X(CreateCommandPool) \
  X(CreateComputePipelines) X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateFence) \
  X(CreatePipelineCache) X(CreatePipelineLayout) X(CreateShaderModule) X(EndCommandBuffer) \
  X(MapMemory) X(QueueSubmit) X(ResetCommandPool) X(ResetFences) X(WaitForFences)
// clang-format on

typedef VkResult any_function(void *, void *, void *, void *, void *, void *);
#define WRAP(name)                                                             \
  static PFN_vkVoidFunction real_##name;                                       \
  static VkResult name(void *a, void *b, void *c, void *d, void *e, void *f) { \
    if (--calls_left == 0) return (VkResult)failure;                           \
    return ((any_function *)real_##name)(a, b, c, d, e, f);                    \
  }
EACH(WRAP)

static PFN_vkVoidFunction real_GetDeviceProcAddr, real_GetPhysicalDeviceProperties;
static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction real);

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
  return wrap(name, ((PFN_vkGetDeviceProcAddr)real_GetDeviceProcAddr)(device, name));
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *out) {
  ((PFN_vkGetPhysicalDeviceProperties)real_GetPhysicalDeviceProperties)(device, out);
  if (largest_binding) out->limits.maxStorageBufferRange = largest_binding;
}

static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction real) {
#define TAKE(own) \
  if (strcmp(name, "vk" #own) == 0) return real_##own = real, (PFN_vkVoidFunction)(own);
  EACH(TAKE)
  TAKE(GetDeviceProcAddr)
  TAKE(GetPhysicalDeviceProperties)
  return real;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
  PFN_vkGetInstanceProcAddr real = NULL;
  void *entry = dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
  memcpy((void *)&real, (const void *)&entry, sizeof entry);
  return wrap(name, real(instance, name));
}
