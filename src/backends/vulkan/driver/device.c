#include "backends/vulkan/driver/device.h"

#include <stdlib.h>
#include <unistd.h>

#define WORK_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define READS (VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT)

static wick_status choose_features(wick_vulkan_info *info, uint32_t avoided, wick_error *error) {
  const char *text = getenv("WICK_VULKAN_AVOID");
  char *end = NULL;
  if (text) avoided |= (uint32_t)strtoul(text, &end, 10);
  WICK_CHECK(error, !end || !*end, WICK_BAD_ARGUMENT,
             "WICK_VULKAN_AVOID is \"%.100s\", but must be a sum of 1, 2 and 4", text);
  info->features &= avoided & WICK_VULKAN_SUBGROUPS_AND_HALVES ? 0 : ~avoided;
  return WICK_OK;
}

static wick_status create_device(wick_vk_device *self, wick_error *error) {
  const wick_vk_adapter *adapter = &self->adapter;
  uint32_t used = adapter->info.features, count = 0;
  const char *extensions[8];
  VkPhysicalDeviceShaderIntegerDotProductFeaturesKHR dots = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES_KHR,
      .shaderIntegerDotProduct = VK_TRUE};
  VkPhysicalDevice16BitStorageFeatures halves = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
      .storageBuffer16BitAccess = (used & WICK_VULKAN_SUBGROUPS_AND_HALVES) != 0};
  if (used & WICK_VULKAN_INTEGER_DOTS) {
    extensions[count++] = VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME;
    halves.pNext = &dots;
  }
  for (int i = 0; used & WICK_VULKAN_COOPERATIVE_MATRICES && i < WICK_VK_MATRIX_EXTENSIONS; i++)
    extensions[count++] = wick_vk_matrix_extensions[i];
  if (adapter->is_portable) extensions[count++] = "VK_KHR_portability_subset";
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                        .pNext = &halves,
                                        .features.robustBufferAccess = adapter->has_robust_access};
  VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueFamilyIndex = adapter->queue_family,
                                   .queueCount = 1,
                                   .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo wanted = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = count,
                               .ppEnabledExtensionNames = extensions};
  wick_vk_functions *vk = &self->instance.vk;
  VkDevice handle = VK_NULL_HANDLE;
  VkResult result =
      used & WICK_VULKAN_COOPERATIVE_MATRICES
          ? wick_vk_create_with_matrices(vk->CreateDevice, adapter->handle, wanted, &handle)
          : vk->CreateDevice(adapter->handle, &wanted, NULL, &handle);
  WICK_TRY(wick_vk_check(result, "open the device", error));
  self->handle = handle;
#define INSTANCE(name)
#define DEVICE(name) vk->name = (PFN_vk##name)vk->GetDeviceProcAddr(handle, "vk" #name);
#include "backends/vulkan/driver/functions.def"
  vk->GetDeviceQueue(handle, adapter->queue_family, 0, &self->queue);
  return WICK_OK;
}

wick_status wick_vk_device_open(wick_vk_device *self, const wick_vulkan_options *options,
                                wick_error *error) {
  *self = (wick_vk_device){.vk = &self->instance.vk,
                           .queue_lock = PTHREAD_MUTEX_INITIALIZER,
                           .memory_limit = options->memory_limit,
                           .process = getpid()};
  const wick_vk_adapter *chosen = NULL;
  WICK_TRY(wick_vk_instance_open(&self->instance, error));
  WICK_TRY(wick_vk_choose_adapter(&self->instance, options->device, &chosen, error));
  self->adapter = *chosen;
  WICK_TRY(choose_features(&self->adapter.info, options->avoided_features, error));
  return create_device(self, error);
}

void wick_vk_device_close(wick_vk_device *self) {
  if (self->handle) self->vk->DestroyDevice(self->handle, NULL);
  wick_vk_instance_close(&self->instance);
}

bool wick_vk_is_inherited(const wick_vk_device *self) { return self->process != getpid(); }

wick_status wick_vk_require_usable(wick_vk_device *self, wick_error *error) {
  WICK_CHECK(error, !wick_vk_is_inherited(self), WICK_GPU_ERROR,
             "the GPU was opened before this process was forked; load the model in a process that "
             "is started afresh");
  return wick_vk_check(self->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS, "be used", error);
}

wick_status wick_vk_pool_open(wick_vk_device *device, wick_vk_pool *pool, wick_error *error) {
  VkCommandPoolCreateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                      .queueFamilyIndex = device->adapter.queue_family};
  VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  wick_vk_pool made = {VK_NULL_HANDLE, VK_NULL_HANDLE};
  WICK_TRY(
      wick_vk_check(device->vk->CreateCommandPool(device->handle, &commands, NULL, &made.handle),
                    "create a command pool", error));
  pool->handle = made.handle;
  WICK_TRY(wick_vk_check(device->vk->CreateFence(device->handle, &fence, NULL, &made.fence),
                         "create a fence", error));
  *pool = made;
  return WICK_OK;
}

void wick_vk_pool_close(wick_vk_device *device, wick_vk_pool *pool) {
  device->vk->DestroyFence(device->handle, pool->fence, NULL);
  device->vk->DestroyCommandPool(device->handle, pool->handle, NULL);
  *pool = (wick_vk_pool){VK_NULL_HANDLE, VK_NULL_HANDLE};
}

wick_status wick_vk_pool_take(wick_vk_device *device, wick_vk_pool *pool, VkCommandBuffer *commands,
                              wick_error *error) {
  VkCommandBufferAllocateInfo wanted = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool->handle,
                                        .commandBufferCount = 1};
  return wick_vk_check(device->vk->AllocateCommandBuffers(device->handle, &wanted, commands),
                       "allocate a command buffer", error);
}

static void wait_for_writes(wick_vk_device *device, VkCommandBuffer commands,
                            VkPipelineStageFlags stages, VkAccessFlags accesses) {
  VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                             .srcAccessMask = WRITES,
                             .dstAccessMask = accesses};
  device->vk->CmdPipelineBarrier(commands, WORK_STAGES, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

void wick_vk_barrier(wick_vk_device *device, VkCommandBuffer commands) {
  wait_for_writes(device, commands, WORK_STAGES, READS | WRITES);
}

wick_status wick_vk_begin(wick_vk_device *device, VkCommandBuffer commands, wick_error *error) {
  VkCommandBufferBeginInfo wanted = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  WICK_TRY(
      wick_vk_check(device->vk->BeginCommandBuffer(commands, &wanted), "record commands", error));
  wick_vk_barrier(device, commands);
  return WICK_OK;
}

wick_status wick_vk_end(wick_vk_device *device, VkCommandBuffer commands, wick_error *error) {
  wait_for_writes(device, commands, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  return wick_vk_check(device->vk->EndCommandBuffer(commands), "record commands", error);
}

wick_status wick_vk_submit(wick_vk_device *device, wick_vk_pool *pool, VkCommandBuffer commands,
                           wick_error *error) {
  const wick_vk_functions *vk = device->vk;
  VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                       .commandBufferCount = 1,
                       .pCommandBuffers = &commands};
  WICK_TRY(wick_vk_check(vk->ResetFences(device->handle, 1, &pool->fence), "reset a fence", error));
  pthread_mutex_lock(&device->queue_lock);
  VkResult result = vk->QueueSubmit(device->queue, 1, &work, pool->fence);
  pthread_mutex_unlock(&device->queue_lock);
  if (result == VK_SUCCESS) {
    result = vk->WaitForFences(device->handle, 1, &pool->fence, VK_TRUE, UINT64_MAX);
    if (result != VK_SUCCESS) {  // so that nothing is freed while the device may still use it
      pthread_mutex_lock(&device->queue_lock);
      vk->QueueWaitIdle(device->queue);
      pthread_mutex_unlock(&device->queue_lock);
    }
  }
  if (result == VK_ERROR_DEVICE_LOST) device->is_lost = true;
  return wick_vk_check(result, "run commands", error);
}

// The first type that has all of `wanted`, as drivers list the faster first; or -1.
static int find_memory_type(const wick_vk_device *device, uint32_t allowed,
                            VkMemoryPropertyFlags wanted) {
  const VkPhysicalDeviceMemoryProperties *memory = &device->adapter.memory;
  for (uint32_t i = 0; i < memory->memoryTypeCount; i++) {
    if (allowed >> i & 1 && (memory->memoryTypes[i].propertyFlags & wanted) == wanted)
      return (int)i;
  }
  return -1;
}

// Every driver has a type that is local to the device, and one that is coherent with the host.
static uint32_t choose_memory_type(const wick_vk_device *device, uint32_t allowed,
                                   wick_vk_memory_kind kind) {
  VkMemoryPropertyFlags wanted =
      kind == WICK_VK_ON_DEVICE
          ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
          : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  int cached = kind == WICK_VK_HOST_READS
                   ? find_memory_type(device, allowed, wanted | VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
                   : -1;
  return (uint32_t)wick_max(cached >= 0 ? cached : find_memory_type(device, allowed, wanted), 0);
}

static VkResult create_buffer(wick_vk_device *device, wick_vk_buffer *self,
                              wick_vk_memory_kind kind) {
  const wick_vk_functions *vk = device->vk;
  VkBufferCreateInfo wanted = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = (VkDeviceSize)self->bytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer handle = VK_NULL_HANDLE;
  VkResult result = vk->CreateBuffer(device->handle, &wanted, NULL, &handle);
  if (result != VK_SUCCESS) return result;
  self->handle = handle;
  VkMemoryRequirements needs;
  vk->GetBufferMemoryRequirements(device->handle, handle, &needs);
  VkMemoryAllocateInfo block = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = needs.size,
      .memoryTypeIndex = choose_memory_type(device, needs.memoryTypeBits, kind)};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  result = vk->AllocateMemory(device->handle, &block, NULL, &memory);
  if (result != VK_SUCCESS) return result;
  self->memory = memory;
  result = vk->BindBufferMemory(device->handle, handle, memory, 0);
  if (result != VK_SUCCESS || kind == WICK_VK_ON_DEVICE) return result;
  return vk->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, (void **)&self->mapped);
}

wick_status wick_vk_buffer_resize(wick_vk_device *device, wick_vk_buffer *buffer,
                                  wick_vk_memory_kind kind, int64_t bytes, wick_error *error) {
  wick_vk_buffer_free(device, buffer);
  if (bytes == 0) return WICK_OK;
  WICK_CHECK(error, (uint64_t)bytes <= device->adapter.largest_allocation, WICK_UNSUPPORTED,
             "the model needs a buffer of %" PRId64 " bytes, past the driver's limit of %" PRIu64
             "; use smaller inputs, or the CPU",
             bytes, device->adapter.largest_allocation);
  buffer->bytes = bytes;
  uint64_t used = atomic_fetch_add(&device->memory_used, (uint64_t)bytes) + (uint64_t)bytes;
  bool is_over = device->memory_limit && used > device->memory_limit;
  VkResult result = is_over ? VK_ERROR_OUT_OF_DEVICE_MEMORY : create_buffer(device, buffer, kind);
  if (result == VK_SUCCESS) return WICK_OK;
  wick_vk_buffer_free(device, buffer);
  WICK_CHECK(error, result != VK_ERROR_OUT_OF_DEVICE_MEMORY, WICK_OUT_OF_MEMORY,
             "the GPU has too little memory for %" PRId64 " bytes beside the %" PRIu64 " in use%s",
             bytes, used - (uint64_t)bytes, is_over ? ", within its memory limit" : "");
  return wick_vk_check(result, "create a buffer", error);
}

void wick_vk_buffer_free(wick_vk_device *device, wick_vk_buffer *buffer) {
  device->vk->DestroyBuffer(device->handle, buffer->handle, NULL);
  device->vk->FreeMemory(device->handle, buffer->memory, NULL);
  atomic_fetch_sub(&device->memory_used, (uint64_t)buffer->bytes);
  *buffer = (wick_vk_buffer){.bytes = 0};
}
