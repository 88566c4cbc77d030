#include "backends/vulkan/driver/copier.h"

#include <string.h>

enum { LEAST_STAGING_BYTES = 1 << 16, MOST_STAGING_BYTES = 16 << 20 };

static wick_status give_up(wick_vk_copier *self, wick_status status) {
  if (status != WICK_OK) wick_vk_copier_free(self);
  return status;
}

wick_status wick_vk_flush(wick_vk_copier *self, wick_error *error) {
  if (self->used == 0) return WICK_OK;
  self->used = 0;
  WICK_TRY(give_up(self, wick_vk_end(self->device, self->commands, error)));
  return give_up(self, wick_vk_submit(self->device, &self->pool, self->commands, error));
}

// Leaves commands being recorded, and room for at least a part of `bytes`. Staging memory that
// has been filled is doubled.
static wick_status make_room(wick_vk_copier *self, int64_t bytes, wick_error *error) {
  wick_vk_device *device = self->device;
  if (self->used > 0 && self->used < self->staging.bytes) return WICK_OK;
  int64_t wanted =
      wick_clamp(wick_max(bytes, 2 * self->used), LEAST_STAGING_BYTES, MOST_STAGING_BYTES);
  WICK_TRY(wick_vk_flush(self, error));
  if (wanted > self->staging.bytes)
    WICK_TRY(wick_vk_buffer_resize(device, &self->staging, WICK_VK_HOST_READS, wanted, error));
  if (!self->pool.handle) {
    WICK_TRY(wick_vk_pool_open(device, &self->pool, error));
    WICK_TRY(wick_vk_pool_take(device, &self->pool, &self->commands, error));
  }
  WICK_TRY(wick_vk_check(device->vk->ResetCommandPool(device->handle, self->pool.handle, 0),
                         "reset a command pool", error));
  return wick_vk_begin(device, self->commands, error);
}

wick_status wick_vk_upload(wick_vk_copier *self, VkBuffer to, int64_t offset, const void *from,
                           int64_t bytes, wick_error *error) {
  for (int64_t done = 0, part = 0; done < bytes; done += part) {
    WICK_TRY(give_up(self, make_room(self, bytes - done, error)));
    part = wick_min(bytes - done, self->staging.bytes - self->used);
    memcpy(self->staging.mapped + self->used, (const char *)from + done, (size_t)part);
    VkBufferCopy copy = {(uint64_t)self->used, (uint64_t)(offset + done), (uint64_t)part};
    self->device->vk->CmdCopyBuffer(self->commands, self->staging.handle, to, 1, &copy);
    self->used += part;
  }
  return WICK_OK;
}

wick_status wick_vk_download(wick_vk_copier *self, void *to, VkBuffer from, int64_t offset,
                             int64_t bytes, wick_error *error) {
  WICK_TRY(wick_vk_flush(self, error));
  for (int64_t done = 0, part = 0; done < bytes; done += part) {
    WICK_TRY(give_up(self, make_room(self, bytes - done, error)));
    self->used = part = wick_min(bytes - done, self->staging.bytes);
    VkBufferCopy copy = {(uint64_t)(offset + done), 0, (uint64_t)part};
    self->device->vk->CmdCopyBuffer(self->commands, from, self->staging.handle, 1, &copy);
    WICK_TRY(wick_vk_flush(self, error));
    memcpy((char *)to + done, self->staging.mapped, (size_t)part);
  }
  return WICK_OK;
}

void wick_vk_copier_free(wick_vk_copier *self) {
  wick_vk_pool_close(self->device, &self->pool);
  wick_vk_buffer_free(self->device, &self->staging);
  self->used = 0;
}
