#include "backends/vulkan/state.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096 };
enum { ON_HOST, ON_DEVICE, ON_BOTH };

static int64_t pages_in(int64_t bytes) { return (bytes + PAGE_BYTES - 1) / PAGE_BYTES; }

bool wick_vk_state_init(wick_vk_state *self, wick_vk_device *device, wick_vk_buffer *buffer,
                        char *host, int64_t bytes) {
  *self = (wick_vk_state){.bytes = bytes, .buffer = buffer, .copier.device = device};
  self->host = host;
  self->pages = calloc((size_t)pages_in(bytes) + 1, 1);
  return self->pages != NULL;
}

void wick_vk_state_free(wick_vk_state *self) {
  wick_vk_copier_free(&self->copier);
  free(self->pages);
}

// Copies the pages that only the other side has.
static wick_status move_to(wick_vk_state *self, int side, int64_t offset, int64_t bytes,
                           bool writes, wick_error *error) {
  int other = side == ON_HOST ? ON_DEVICE : ON_HOST;
  uint8_t *first = self->pages + offset / PAGE_BYTES;
  uint8_t *end = self->pages + pages_in(wick_min(offset + bytes, self->bytes));
  for (uint8_t *run = first; (run = memchr(run, other, (size_t)(end - run)));) {
    uint8_t *after = run;
    while (after < end && *after == other) after++;
    int64_t at = (run - self->pages) * PAGE_BYTES;
    int64_t size = wick_min((after - run) * PAGE_BYTES, self->bytes - at);
    VkBuffer buffer = self->buffer->handle;
    WICK_TRY(wick_vk_require_usable(self->copier.device, error));
    WICK_TRY(side == ON_HOST
                 ? wick_vk_download(&self->copier, self->host + at, buffer, at, size, error)
                 : wick_vk_upload(&self->copier, buffer, at, self->host + at, size, error));
    WICK_TRY(wick_vk_flush(&self->copier, error));
    memset(run, ON_BOTH, (size_t)(after - run));
  }
  if (writes) memset(first, side, (size_t)(end - first));
  return WICK_OK;
}

wick_status wick_vk_state_to_device(wick_vk_state *self, int64_t offset, int64_t bytes, bool writes,
                                    wick_error *error) {
  return move_to(self, ON_DEVICE, offset, bytes, writes, error);
}

wick_status wick_vk_state_to_host(wick_vk_state *self, int64_t offset, int64_t bytes, bool writes,
                                  wick_error *error) {
  return move_to(self, ON_HOST, offset, bytes, writes, error);
}

void wick_vk_state_drop(wick_vk_state *self) {
  memset(self->pages, ON_HOST, (size_t)pages_in(self->bytes));
}
