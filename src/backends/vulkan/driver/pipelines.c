#include "backends/vulkan/driver/pipelines.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"

// `handle` is NULL until some thread has compiled it.
typedef struct wick_vk_pipeline {
  wick_vk_pipeline_key key;
  VkPipeline handle;
  uint64_t batch;  // the last that asked for it
  struct wick_vk_pipeline *next;
} pipeline;

// Drivers check whose a cache is, but some crash on a damaged one. So this comes before it.
typedef struct envelope {
  char mark[8];
  uint64_t digest;
} envelope;

static envelope envelope_of(wick_bytes cache) {
  return (envelope){{'W', 'I', 'C', 'K', 'V', 'K', 'P', 'C'}, wick_digest(0, cache)};
}

static wick_bytes open_envelope(wick_bytes cache) {
  if (!cache.data || cache.size <= sizeof(envelope)) return (wick_bytes){NULL, 0};
  wick_bytes inside = {cache.data + sizeof(envelope), cache.size - sizeof(envelope)};
  envelope wanted = envelope_of(inside);
  return memcmp(cache.data, &wanted, sizeof wanted) == 0 ? inside : (wick_bytes){NULL, 0};
}

wick_status wick_vk_pipelines_save(wick_vk_pipelines *self, void **bytes, size_t *count,
                                   wick_error *error) {
  const wick_vk_device *device = self->device;
  size_t size = 0;
  WICK_TRY(wick_vk_check(device->vk->GetPipelineCacheData(device->handle, self->cache, &size, NULL),
                         "save its pipelines", error));
  uint8_t *block = malloc(sizeof(envelope) + size);
  WICK_CHECK(error, block, WICK_OUT_OF_MEMORY, "out of memory");
  VkResult result = device->vk->GetPipelineCacheData(device->handle, self->cache, &size,
                                                     block + sizeof(envelope));
  if (result != VK_SUCCESS && result != VK_INCOMPLETE) {  // what fits is a sound cache too
    free(block);
    return wick_vk_check(result, "save its pipelines", error);
  }
  envelope head = envelope_of((wick_bytes){block + sizeof head, size});
  *bytes = memcpy(block, &head, sizeof head);
  *count = sizeof(envelope) + size;
  return WICK_OK;
}

wick_status wick_vk_pipelines_open(wick_vk_pipelines *self, wick_vk_device *device,
                                   wick_bytes cache, wick_error *error) {
  *self = (wick_vk_pipelines){.device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
  const wick_vk_functions *vk = device->vk;
  VkDescriptorSetLayoutBinding bindings[1 + WICK_VK_BINDINGS];
  for (uint32_t i = 0; i < WICK_COUNT(bindings); i++) {
    bindings[i] = (VkDescriptorSetLayoutBinding){
        i, i ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1,
        VK_SHADER_STAGE_COMPUTE_BIT, NULL};
  }
  VkDescriptorSetLayoutCreateInfo set = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = WICK_COUNT(bindings),
      .pBindings = bindings};
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  WICK_TRY(wick_vk_check(vk->CreateDescriptorSetLayout(device->handle, &set, NULL, &set_layout),
                         "create a layout", error));
  self->set_layout = set_layout;
  VkPipelineLayoutCreateInfo whole = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                      .setLayoutCount = 1,
                                      .pSetLayouts = &set_layout};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  WICK_TRY(wick_vk_check(vk->CreatePipelineLayout(device->handle, &whole, NULL, &layout),
                         "create a layout", error));
  self->layout = layout;
  cache = open_envelope(cache);
  VkPipelineCacheCreateInfo kept = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                    .initialDataSize = cache.size,
                                    .pInitialData = cache.data};
  VkPipelineCache made = VK_NULL_HANDLE;
  WICK_TRY(wick_vk_check(vk->CreatePipelineCache(device->handle, &kept, NULL, &made),
                         "create a pipeline cache", error));
  self->cache = made;
  return WICK_OK;
}

void wick_vk_pipelines_close(wick_vk_pipelines *self) {
  const wick_vk_device *device = self->device;
  if (!device) return;
  for (size_t i = 0; i < WICK_VK_PIPELINE_BUCKETS; i++) {
    for (pipeline *each = self->buckets[i], *next = NULL; each; each = next) {
      next = each->next;
      device->vk->DestroyPipeline(device->handle, each->handle, NULL);
      free(each);
    }
  }
  device->vk->DestroyPipelineCache(device->handle, self->cache, NULL);
  device->vk->DestroyPipelineLayout(device->handle, self->layout, NULL);
  device->vk->DestroyDescriptorSetLayout(device->handle, self->set_layout, NULL);
}

// Where `key` is, or else belongs. The lock is held.
static pipeline **find(wick_vk_pipelines *self, const wick_vk_pipeline_key *key) {
  uint64_t hash = wick_digest(0, (wick_bytes){(const uint8_t *)key, sizeof *key});
  pipeline **at = &self->buckets[hash % WICK_VK_PIPELINE_BUCKETS];
  while (*at && ((*at)->key.shader != key->shader ||
                 memcmp((*at)->key.constants, key->constants, sizeof key->constants) != 0))
    at = &(*at)->next;
  return at;
}

VkPipeline wick_vk_pipeline_find(wick_vk_pipelines *self, const wick_vk_pipeline_key *key) {
  pthread_mutex_lock(&self->lock);
  const pipeline *found = *find(self, key);
  VkPipeline handle = found ? found->handle : VK_NULL_HANDLE;
  pthread_mutex_unlock(&self->lock);
  return handle;
}

static VkResult create(const wick_vk_pipelines *self, const wick_vk_pipeline_key *key,
                       VkPipeline *handle) {
  const wick_vk_device *device = self->device;
  bool is_full = device->adapter.info.features & WICK_VULKAN_SUBGROUPS_AND_HALVES;
  wick_vk_code code = is_full ? key->shader->full : key->shader->plain;
  VkShaderModuleCreateInfo source = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = code.bytes,
                                     .pCode = code.words};
  VkShaderModule module = VK_NULL_HANDLE;
  VkResult result = device->vk->CreateShaderModule(device->handle, &source, NULL, &module);
  if (result != VK_SUCCESS) return result;
  VkSpecializationMapEntry entries[WICK_VK_CONSTANTS];
  for (uint32_t i = 0; i < WICK_VK_CONSTANTS; i++)
    entries[i] = (VkSpecializationMapEntry){i, i * (uint32_t)sizeof(uint32_t), sizeof(uint32_t)};
  VkSpecializationInfo constants = {WICK_VK_CONSTANTS, entries, sizeof key->constants,
                                    key->constants};
  VkComputePipelineCreateInfo wanted = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = self->layout};
  if (key->shader->needs_full_subgroups)
    wanted.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  result =
      device->vk->CreateComputePipelines(device->handle, self->cache, 1, &wanted, NULL, handle);
  device->vk->DestroyShaderModule(device->handle, module, NULL);
  return result;
}

typedef struct task {
  pipeline *wanted;
  VkResult result;
} task;

typedef struct job {
  wick_vk_pipelines *pipelines;
  task *tasks;
} job;

// Two sessions may compile the same at once. The later one's is then dropped.
static void compile_tasks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const job *self = context;
  const wick_vk_device *device = self->pipelines->device;
  for (task *next = self->tasks + begin; next < self->tasks + end; next++) {
    VkPipeline made = VK_NULL_HANDLE;
    next->result = create(self->pipelines, &next->wanted->key, &made);
    if (next->result != VK_SUCCESS) continue;
    pthread_mutex_lock(&self->pipelines->lock);
    bool is_first = !next->wanted->handle;
    if (is_first) next->wanted->handle = made;
    pthread_mutex_unlock(&self->pipelines->lock);
    if (!is_first) device->vk->DestroyPipeline(device->handle, made, NULL);
  }
}

// Gives the number of tasks, or -1 if memory runs out.
static int64_t list_missing(wick_vk_pipelines *self, const wick_vk_pipeline_key *const *keys,
                            size_t count, task *tasks) {
  int64_t missing = 0;
  pthread_mutex_lock(&self->lock);
  uint64_t batch = ++self->batches;
  for (size_t i = 0; missing >= 0 && i < count; i++) {
    pipeline **at = find(self, keys[i]);
    if (!*at && (*at = calloc(1, sizeof **at))) (*at)->key = *keys[i];
    if (!*at) {
      missing = -1;
    } else if (!(*at)->handle && (*at)->batch != batch) {
      (*at)->batch = batch;
      tasks[missing++].wanted = *at;
    }
  }
  pthread_mutex_unlock(&self->lock);
  return missing;
}

wick_status wick_vk_pipelines_compile(wick_vk_pipelines *self,
                                      const wick_vk_pipeline_key *const *keys, size_t count,
                                      const wick_threads *threads, wick_error *error) {
  enum { CYCLES_TO_COMPILE = 10000000 };
  task *tasks = calloc(count + 1, sizeof *tasks);
  int64_t missing = tasks ? list_missing(self, keys, count, tasks) : -1;
  wick_status status =
      missing < 0 ? WICK_FAIL(error, WICK_OUT_OF_MEMORY, "out of memory") : WICK_OK;
  if (missing > 0 &&
      !wick_parallel(threads, missing, CYCLES_TO_COMPILE, compile_tasks, &(job){self, tasks}))
    status = WICK_FAIL_CANCELLED(error);
  for (int64_t i = 0; status == WICK_OK && i < missing; i++) {
    status = wick_vk_check(tasks[i].result, "compile it", error);
    if (status != WICK_OK)
      wick_error_prefix(error, "the shader %s", tasks[i].wanted->key.shader->name);
  }
  free(tasks);
  return status;
}
