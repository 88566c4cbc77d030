#include "backends/vulkan/encoder.h"

#include <string.h>

#include "ops/core/call.h"

bool wick_vk_note_memory(wick_vk_encoder *self, bool has_memory) {
  if (!has_memory && self->status == WICK_OK)
    self->status = WICK_FAIL(self->error, WICK_OUT_OF_MEMORY, "out of memory");
  return self->status == WICK_OK;
}

void wick_vk_find_owner(wick_vk_encoder *self, wick_id id) {
  wick_vk_owner *owner = &self->owners[id];
  const wick_tensor *whole = self->plan->operands[id]->tensor;
  if (owner->host) return;
  owner->host = whole->data;
  owner->bytes = wick_tensor_span(whole);
}

static void add_candidate(wick_vk_encoder *self, wick_id id, bool writes) {
  const wick_plan *plan = self->plan;
  const wick_operand *operand = plan->operands[id];
  for (int i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++)
    add_candidate(self, operand->items.at[i], writes);
  if (operand->kind != WICK_TENSOR || !operand->tensor->data || wick_numel(operand->tensor) == 0)
    return;
  wick_id index = wick_plan_place(plan, id).owner;
  wick_vk_find_owner(self, index);
  wick_vk_note_memory(self, WICK_VK_APPEND(self->candidates, (wick_vk_use){index, writes}));
}

void wick_vk_begin_step(wick_vk_encoder *self, const wick_step *step) {
  self->candidates.count = self->uses.count = self->dispatches.count = self->last_found = 0;
  self->scratch_bytes = 0;
  self->failure = NULL;
  self->is_declined = false;
  for (int i = 0; i < step->outs.count; i++) add_candidate(self, step->outs.at[i], true);
  for (int i = 0; i < step->args.count; i++) {
    if (!wick_arg_is_in(step->op->shape_only | step->op->packed_args, i))
      add_candidate(self, step->args.at[i], false);
  }
}

static bool contains(const wick_vk_owner *owner, const wick_tensor *tensor) {
  int64_t size = wick_item_size(tensor);
  int64_t low = (int64_t)((uintptr_t)tensor->data - (uintptr_t)owner->host), high = low + size;
  if (low < 0 || low >= owner->bytes) return false;
  for (int d = 0; d < tensor->rank; d++) {
    int64_t reach = (tensor->sizes[d] - 1) * tensor->strides[d] * size;
    *(reach < 0 ? &low : &high) += reach;
  }
  return low >= 0 && high <= owner->bytes;
}

// The search goes on from the last find, so that a list's items take one step each.
static wick_id owner_of(wick_vk_encoder *self, const wick_tensor *tensor) {
  for (size_t i = 0; i < self->candidates.count; i++) {
    size_t at = (self->last_found + i) % self->candidates.count;
    if (!contains(&self->owners[self->candidates.at[at].owner], tensor)) continue;
    self->last_found = at;
    return self->candidates.at[at].owner;
  }
  return -1;
}

static wick_vk_range take(wick_vk_encoder *self, wick_vk_space space, int64_t *used,
                          int64_t bytes) {
  wick_vk_range range = {.space = space, .offset = *used, .bytes = bytes};
  *used += wick_round_up(bytes, WICK_VK_ALIGNMENT);
  self->schedule->bytes[space] = wick_max(self->schedule->bytes[space], *used);
  return range;
}

static void place_on_device(wick_vk_encoder *self, wick_id id) {
  const wick_plan *plan = self->plan;
  wick_vk_owner *owner = &self->owners[id];
  int64_t *bytes = self->schedule->bytes;
  if (id >= plan->program->value_count) {
    if (self->status == WICK_OK)
      self->status =
          wick_vk_find_constant(self->model, owner->host, owner->bytes, &owner->range, self->error);
  } else if (!plan->borrowed[id]) {
    owner->range = (wick_vk_range){
        .space = WICK_VK_WORKSPACE, .offset = owner->host - plan->workspace, .bytes = owner->bytes};
    bytes[WICK_VK_WORKSPACE] = wick_round_up(plan->allocations.total_bytes, WICK_VK_ALIGNMENT);
  } else if (wick_vk_state_holds(self->state, owner->host)) {
    owner->range = (wick_vk_range){
        .space = WICK_VK_STATE, .offset = owner->host - self->state->host, .bytes = owner->bytes};
    bytes[WICK_VK_STATE] = wick_round_up(self->state->bytes, WICK_VK_ALIGNMENT);
  } else {
    owner->range = take(self, WICK_VK_BORROWED, &bytes[WICK_VK_BORROWED], owner->bytes);
  }
}

void wick_vk_bind(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                  wick_vk_range range, bool writes) {
  range.bytes = wick_round_up(range.bytes, 16);  // for loads of whole vectors
  self->is_declined |= (uint64_t)range.bytes > self->device->largest_tensor_bytes;
  dispatch->ranges[binding] = range;
  dispatch->written |= (uint32_t)writes << binding;
}

// All of the owner is bound, so that a view which moves changes only a parameter.
static int32_t bind_tensor(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                           const wick_tensor *tensor, bool writes) {
  if (wick_numel(tensor) == 0) return 0;
  wick_id id = owner_of(self, tensor);
  self->is_declined |=
      id < 0 || (uint64_t)self->owners[id].bytes > self->device->largest_tensor_bytes;
  if (self->is_declined) return 0;
  wick_vk_owner *owner = &self->owners[id];
  if (owner->range.bytes == 0) place_on_device(self, id);
  wick_vk_range range = owner->range;
  int64_t alignment =
      (int64_t)self->model->gpu->device.adapter.limits.minStorageBufferOffsetAlignment;
  int64_t before = range.offset % wick_max(alignment, 16);
  range.offset -= before;
  range.bytes += before;
  wick_vk_bind(self, dispatch, binding, range, writes);
  wick_vk_note_memory(self, WICK_VK_APPEND(self->uses, (wick_vk_use){id, writes}));
  int64_t offset = before + ((char *)tensor->data - owner->host);
  self->is_declined |= offset % wick_item_size(tensor) != 0;
  return (int32_t)(offset / wick_item_size(tensor));
}

int32_t wick_vk_read(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                     const wick_tensor *tensor) {
  return bind_tensor(self, dispatch, binding, tensor, false);
}

int32_t wick_vk_write(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                      const wick_tensor *tensor) {
  return bind_tensor(self, dispatch, binding, tensor, true);
}

wick_vk_range wick_vk_scratch(wick_vk_encoder *self, int64_t bytes) {
  self->is_declined |= (uint64_t)bytes > self->device->largest_tensor_bytes;
  return take(self, WICK_VK_SCRATCH, &self->scratch_bytes, self->is_declined ? 0 : bytes);
}

void wick_vk_bind_flag(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                       const char *message) {
  self->failure = message;
  wick_vk_range flag = {.space = WICK_VK_DOWNLOADS, .offset = self->downloads, .bytes = 4};
  wick_vk_bind(self, dispatch, binding, flag, true);
}

bool wick_vk_emit(wick_vk_encoder *self, const wick_vk_dispatch *dispatch, const void *parameters,
                  size_t parameter_bytes, int64_t x, int64_t y, int64_t z) {
  if (x > WICK_VK_MOST_GROUPS && y == 1 && z == 1) {
    y = (x + WICK_VK_MOST_GROUPS - 1) / WICK_VK_MOST_GROUPS;
    x = (x + y - 1) / y;
  }
  self->is_declined |= wick_max(x, wick_max(y, z)) > WICK_VK_MOST_GROUPS;
  if (self->is_declined || x * y * z == 0) return !self->is_declined;

  wick_vk_schedule *schedule = self->schedule;
  const VkPhysicalDeviceLimits *limits = &self->model->gpu->device.adapter.limits;
  int64_t used = wick_round_up((int64_t)parameter_bytes, 16);
  size_t room = (size_t)wick_round_up(used, (int64_t)limits->minUniformBufferOffsetAlignment);
  if (!wick_vk_note_memory(self, WICK_VK_RESERVE(schedule->parameters, room) &&
                                     WICK_VK_APPEND(self->dispatches, *dispatch)))
    return false;
  wick_vk_command *added = &self->dispatches.at[self->dispatches.count - 1];
  added->kind = WICK_VK_DISPATCH;
  added->groups[0] = (uint32_t)x, added->groups[1] = (uint32_t)y, added->groups[2] = (uint32_t)z;
  added->parameters = (wick_vk_range){
      .space = WICK_VK_PARAMETERS, .offset = (int64_t)schedule->parameters.count, .bytes = used};
  uint8_t *block = schedule->parameters.at + schedule->parameters.count;
  memcpy(memset(block, 0, room), parameters, parameter_bytes);
  schedule->parameters.count += room;
  return true;
}
