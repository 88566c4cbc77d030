#include "backends/vulkan/model.h"

#include "base/table.h"

enum { LEAST_BLOCK_BYTES = 1 << 18, MOST_BLOCK_BYTES = 32 << 20 };

wick_status wick_vk_model_open(wick_gpu *gpu, wick_gpu_model **model, wick_error *error) {
  wick_vk_gpu *own = (wick_vk_gpu *)gpu;
  WICK_TRY(wick_vk_require_usable(&own->device, error));
  wick_gpu_model *self = *model = malloc(sizeof *self);
  WICK_CHECK(error, self, WICK_OUT_OF_MEMORY, "out of memory");
  *self = (wick_gpu_model){
      .gpu = own, .lock = PTHREAD_MUTEX_INITIALIZER, .copier.device = &own->device};
  own->users++;
  return WICK_OK;
}

// Gives all of a new block.
static wick_status add_block(wick_gpu_model *self, int64_t bytes, wick_vk_range *range,
                             wick_error *error) {
  WICK_CHECK(error, WICK_VK_RESERVE(self->blocks, 1), WICK_OUT_OF_MEMORY, "out of memory");
  wick_vk_buffer block = {.bytes = 0};
  WICK_TRY(wick_vk_buffer_resize(&self->gpu->device, &block, WICK_VK_ON_DEVICE, bytes, error));
  self->blocks.at[self->blocks.count++] = block;
  self->block_bytes += bytes;
  *range = (wick_vk_range){block.handle, WICK_VK_WEIGHTS, 0, bytes};
  return WICK_OK;
}

// Drivers allow few allocations, so small weights share blocks, which grow with the model. A large
// one has its own, so that little of any block is left unused.
static wick_status take_range(wick_gpu_model *self, int64_t bytes, wick_vk_range *range,
                              wick_error *error) {
  bytes = wick_round_up(wick_max(bytes, 1), WICK_VK_ALIGNMENT);
  if (bytes > self->room.bytes) {
    int64_t shared = wick_clamp(self->block_bytes / 8, LEAST_BLOCK_BYTES, MOST_BLOCK_BYTES);
    if (bytes > shared / 8) return add_block(self, bytes, range, error);
    WICK_TRY(add_block(self, wick_round_up(shared, WICK_VK_ALIGNMENT), &self->room, error));
  }
  *range = self->room;
  range->bytes = bytes;
  self->room.offset += bytes;
  self->room.bytes -= bytes;
  return WICK_OK;
}

static wick_status store(wick_gpu_model *self, const void *data, int64_t bytes,
                         wick_vk_range *range, wick_error *error) {
  WICK_TRY(take_range(self, bytes, range, error));
  return wick_vk_upload(&self->copier, range->weights, range->offset, data, bytes, error);
}

void *wick_vk_begin_weights(wick_gpu_model *self, int64_t bytes) {
  if (self->failure.status != WICK_OK) return NULL;
  void *weights = calloc((size_t)bytes + 1, 1);
  if (!weights) wick_error_set(&self->failure, WICK_OUT_OF_MEMORY, "out of memory");
  return weights;
}

wick_vk_range wick_vk_end_weights(wick_gpu_model *self, void *weights, int64_t bytes) {
  wick_vk_range range = {.bytes = 0};
  if (weights && self->failure.status == WICK_OK)
    store(self, weights, bytes, &range, &self->failure);
  free(weights);
  return range;
}

wick_status wick_vk_model_finish(wick_gpu_model *self, wick_error *error) {
  if (self->failure.status == WICK_OK) wick_vk_flush(&self->copier, &self->failure);
  wick_vk_copier_free(&self->copier);
  if (self->failure.status != WICK_OK && error) *error = self->failure;
  return self->failure.status;
}

static wick_status add_constant(wick_gpu_model *self, const void *data, int64_t bytes,
                                wick_vk_constant **added, wick_error *error) {
  enum { KEPT_STAGING_BYTES = 1 << 20 };
  wick_vk_range range;
  WICK_TRY(store(self, data, bytes, &range, error));
  WICK_TRY(wick_vk_flush(&self->copier, error));
  if (self->copier.staging.bytes > KEPT_STAGING_BYTES) wick_vk_copier_free(&self->copier);
  *added = malloc(sizeof **added);
  WICK_CHECK(error, *added, WICK_OUT_OF_MEMORY, "out of memory");
  **added = (wick_vk_constant){.data = data, .bytes = bytes, .range = range};
  return WICK_OK;
}

wick_status wick_vk_find_constant(wick_gpu_model *self, const void *data, int64_t bytes,
                                  wick_vk_range *range, wick_error *error) {
  pthread_mutex_lock(&self->lock);
  wick_vk_constant **at = &self->constants;
  for (uint64_t path = wick_mix((uintptr_t)data);
       *at && ((*at)->data != data || (*at)->bytes < bytes); path >>= 1)
    at = &(*at)->children[path & 1];
  wick_status status = *at ? WICK_OK : add_constant(self, data, bytes, at, error);
  if (status == WICK_OK) *range = (*at)->range;
  pthread_mutex_unlock(&self->lock);
  return status;
}

static void free_constants(wick_vk_constant *tree) {
  while (tree) {
    wick_vk_constant *rest = tree->children[0];
    free_constants(tree->children[1]);
    free(tree);
    tree = rest;
  }
}

void wick_vk_model_close(wick_gpu_model *self) {
  wick_vk_device *device = &self->gpu->device;
  if (wick_vk_is_inherited(device)) return;
  wick_vk_copier_free(&self->copier);
  for (size_t i = 0; i < self->blocks.count; i++) wick_vk_buffer_free(device, &self->blocks.at[i]);
  free(self->blocks.at);
  free_constants(self->constants);
  wick_vk_gpu_release(self->gpu);
  free(self);
}
