#include "backends/vulkan/recording.h"

#include <string.h>

// After this many ranges there is a barrier anyway, so that the search for overlaps stays short.
enum { MOST_PENDING = 256 };

typedef struct access {
  VkDescriptorBufferInfo range;
  bool writes;
} access;

typedef struct recorder {
  wick_vk_recording *recording;
  wick_vk_gpu *gpu;
  const wick_vk_buffer *spaces;
  VkCommandBuffer open;          // or NULL
  access pending[MOST_PENDING];  // since the last barrier
  int pending_count;
  uint32_t timestamps;
} recorder;

bool wick_vk_recording_matches(const wick_vk_recording *self, const wick_vk_schedule *schedule) {
  size_t count = schedule->commands.count;
  return self->is_whole && self->commands.count == count &&
         (count == 0 ||
          memcmp(self->commands.at, schedule->commands.at, count * sizeof *self->commands.at) == 0);
}

static VkDescriptorBufferInfo locate(const recorder *self, wick_vk_range range) {
  VkBuffer buffer =
      range.space == WICK_VK_WEIGHTS ? range.weights : self->spaces[range.space].handle;
  return (VkDescriptorBufferInfo){buffer, (uint64_t)range.offset, (uint64_t)range.bytes};
}

static void add_barrier(recorder *self) {
  if (self->pending_count > 0) wick_vk_barrier(&self->gpu->device, self->open);
  self->pending_count = 0;
}

static bool conflicts(const recorder *self, access next) {
  for (const access *old = self->pending; old < self->pending + self->pending_count; old++) {
    if ((old->writes || next.writes) && old->range.buffer == next.range.buffer &&
        old->range.offset < next.range.offset + next.range.range &&
        next.range.offset < old->range.offset + old->range.range)
      return true;
  }
  return false;
}

// Commands between two barriers may run at once.
static void order_after_overlaps(recorder *self, const wick_vk_command *command) {
  access own[WICK_VK_BINDINGS];
  int count = 0;
  bool waits = self->pending_count + WICK_VK_BINDINGS > MOST_PENDING;
  for (int i = 0; i < WICK_VK_BINDINGS; i++) {
    if (command->ranges[i].bytes == 0 || command->ranges[i].space == WICK_VK_WEIGHTS) continue;
    own[count] = (access){locate(self, command->ranges[i]), command->written >> i & 1};
    waits = waits || conflicts(self, own[count]);
    count++;
  }
  if (waits) add_barrier(self);
  for (int i = 0; i < count; i++) self->pending[self->pending_count++] = own[i];
}

static void add_copy(const recorder *self, wick_vk_range to, wick_vk_range from) {
  VkBufferCopy copy = {(uint64_t)from.offset, (uint64_t)to.offset, (uint64_t)to.bytes};
  self->gpu->device.vk->CmdCopyBuffer(self->open, locate(self, from).buffer,
                                      locate(self, to).buffer, 1, &copy);
}

// A binding that the dispatch does not use gets the first one's range.
static wick_status add_dispatch(recorder *self, const wick_vk_command *command, wick_error *error) {
  const wick_vk_device *device = &self->gpu->device;
  wick_vk_pipelines *pipelines = &self->gpu->pipelines;
  VkDescriptorSetAllocateInfo wanted = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = self->recording->descriptors,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &pipelines->set_layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  WICK_TRY(wick_vk_check(device->vk->AllocateDescriptorSets(device->handle, &wanted, &set),
                         "allocate descriptors", error));
  VkDescriptorBufferInfo ranges[1 + WICK_VK_BINDINGS] = {locate(self, command->parameters)};
  VkWriteDescriptorSet writes[1 + WICK_VK_BINDINGS];
  for (uint32_t i = 0; i < WICK_COUNT(writes); i++) {
    if (i) ranges[i] = locate(self, command->ranges[command->ranges[i - 1].bytes ? i - 1 : 0]);
    writes[i] = (VkWriteDescriptorSet){
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = set,
        .dstBinding = i,
        .descriptorCount = 1,
        .descriptorType = i ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        .pBufferInfo = &ranges[i]};
  }
  device->vk->UpdateDescriptorSets(device->handle, WICK_COUNT(writes), writes, 0, NULL);
  device->vk->CmdBindPipeline(self->open, VK_PIPELINE_BIND_POINT_COMPUTE,
                              wick_vk_pipeline_find(pipelines, &command->pipeline));
  device->vk->CmdBindDescriptorSets(self->open, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines->layout,
                                    0, 1, &set, 0, NULL);
  device->vk->CmdDispatch(self->open, command->groups[0], command->groups[1], command->groups[2]);
  return WICK_OK;
}

// The first brings all parameters to the device.
static wick_status open_buffer(recorder *self, const wick_vk_schedule *schedule,
                               wick_error *error) {
  wick_vk_recording *recording = self->recording;
  wick_vk_device *device = &self->gpu->device;
  WICK_TRY(wick_vk_pool_take(device, &recording->pool, &self->open, error));
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the list holds handles
  bool is_listed = WICK_VK_APPEND(recording->buffers, self->open);
  WICK_CHECK(error, is_listed, WICK_OUT_OF_MEMORY, "out of memory");
  WICK_TRY(wick_vk_begin(device, self->open, error));
  self->pending_count = 0;
  if (recording->buffers.count > 1) return WICK_OK;
  if (schedule->timestamps)
    device->vk->CmdResetQueryPool(self->open, recording->timestamps, 0, schedule->timestamps);
  int64_t bytes = schedule->bytes[WICK_VK_PARAMETERS];
  if (bytes == 0) return WICK_OK;
  add_copy(self, (wick_vk_range){.space = WICK_VK_PARAMETERS, .bytes = bytes},
           (wick_vk_range){.space = WICK_VK_HOST_PARAMETERS, .bytes = bytes});
  wick_vk_barrier(device, self->open);
  return WICK_OK;
}

static wick_status add_command(recorder *self, const wick_vk_command *command, wick_error *error) {
  wick_vk_device *device = &self->gpu->device;
  order_after_overlaps(self, command);
  if (command->kind == WICK_VK_DISPATCH) return add_dispatch(self, command, error);
  if (command->kind == WICK_VK_COPY) add_copy(self, command->ranges[0], command->ranges[1]);
  if (command->kind == WICK_VK_TIMESTAMP) {
    add_barrier(self);
    device->vk->CmdWriteTimestamp(self->open, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                  self->recording->timestamps, self->timestamps++);
  }
  if (command->kind != WICK_VK_END) return WICK_OK;
  VkCommandBuffer ended = self->open;
  self->open = NULL;
  return wick_vk_end(device, ended, error);
}

// Gives the number of dispatches.
static wick_status compile_pipelines(wick_vk_gpu *gpu, const wick_vk_commands *commands,
                                     const wick_threads *threads, uint32_t *count,
                                     wick_error *error) {
  const wick_vk_pipeline_key **keys =
      (const wick_vk_pipeline_key **)calloc(commands->count, sizeof(void *));
  WICK_CHECK(error, keys, WICK_OUT_OF_MEMORY, "out of memory");
  for (size_t i = 0; i < commands->count; i++) {
    if (commands->at[i].kind == WICK_VK_DISPATCH) keys[(*count)++] = &commands->at[i].pipeline;
  }
  wick_status status = wick_vk_pipelines_compile(&gpu->pipelines, keys, *count, threads, error);
  free((void *)keys);
  return status;
}

static wick_status open_pools(wick_vk_recording *self, wick_vk_device *device, uint32_t sets,
                              uint32_t timestamps, wick_error *error) {
  WICK_TRY(wick_vk_pool_open(device, &self->pool, error));
  VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets},
                                  {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, sets * WICK_VK_BINDINGS}};
  VkDescriptorPoolCreateInfo wanted = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = sets,
                                       .poolSizeCount = WICK_COUNT(sizes),
                                       .pPoolSizes = sizes};
  VkDescriptorPool descriptors = VK_NULL_HANDLE;
  WICK_TRY(
      wick_vk_check(device->vk->CreateDescriptorPool(device->handle, &wanted, NULL, &descriptors),
                    "create a descriptor pool", error));
  self->descriptors = descriptors;
  if (timestamps == 0) return WICK_OK;
  VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                   .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                   .queryCount = timestamps};
  VkQueryPool made = VK_NULL_HANDLE;
  WICK_TRY(wick_vk_check(device->vk->CreateQueryPool(device->handle, &queries, NULL, &made),
                         "create a query pool", error));
  self->timestamps = made;
  return WICK_OK;
}

wick_status wick_vk_record(wick_vk_recording *self, wick_vk_gpu *gpu,
                           const wick_vk_schedule *schedule, const wick_vk_buffer *spaces,
                           const wick_threads *threads, wick_error *error) {
  const wick_vk_commands *commands = &schedule->commands;
  wick_vk_recording_free(self, &gpu->device);
  if (commands->count > 0) {
    uint32_t dispatches = 0;
    WICK_TRY(compile_pipelines(gpu, commands, threads, &dispatches, error));
    WICK_TRY(open_pools(self, &gpu->device, dispatches + 1, schedule->timestamps, error));
    WICK_CHECK(error, WICK_VK_RESERVE(self->commands, commands->count), WICK_OUT_OF_MEMORY,
               "out of memory");
  }
  recorder writer = {.recording = self, .gpu = gpu, .spaces = spaces};
  for (size_t i = 0; i < commands->count; i++) {
    if (!writer.open) WICK_TRY(open_buffer(&writer, schedule, error));
    WICK_TRY(add_command(&writer, &commands->at[i], error));
    self->commands.at[self->commands.count++] = commands->at[i];
  }
  self->is_whole = true;
  return WICK_OK;
}

void wick_vk_recording_free(wick_vk_recording *self, wick_vk_device *device) {
  wick_vk_pool_close(device, &self->pool);
  device->vk->DestroyDescriptorPool(device->handle, self->descriptors, NULL);
  device->vk->DestroyQueryPool(device->handle, self->timestamps, NULL);
  free(self->commands.at);
  free((void *)self->buffers.at);
  *self = (wick_vk_recording){.is_whole = false};
}
