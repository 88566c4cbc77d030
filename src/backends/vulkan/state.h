// A session's state on the host and on the device. Each page is copied only when the side that
// lacks it needs it, so a cache stays on the device, and rewinding moves just the rows it clears.
#ifndef WICK_BACKENDS_VULKAN_STATE_H
#define WICK_BACKENDS_VULKAN_STATE_H

#include "backends/vulkan/driver/copier.h"

typedef struct wick_vk_state {
  char *host;
  int64_t bytes;
  wick_vk_buffer *buffer;  // which is made when the device first needs it
  uint8_t *pages;          // for each: who has it
  wick_vk_copier copier;
} wick_vk_state;

// False if memory runs out. Free it then too.
bool wick_vk_state_init(wick_vk_state *self, wick_vk_device *device, wick_vk_buffer *buffer,
                        char *host, int64_t bytes);
void wick_vk_state_free(wick_vk_state *self);

static inline bool wick_vk_state_holds(const wick_vk_state *self, const void *data) {
  return (uintptr_t)data - (uintptr_t)self->host < (uint64_t)self->bytes;
}

// For commands that are about to be submitted, which may write these bytes if `writes`.
wick_status wick_vk_state_to_device(wick_vk_state *self, int64_t offset, int64_t bytes, bool writes,
                                    wick_error *error);

// The same for the host.
wick_status wick_vk_state_to_host(wick_vk_state *self, int64_t offset, int64_t bytes, bool writes,
                                  wick_error *error);

// The host's copy counts, whatever it holds.
void wick_vk_state_drop(wick_vk_state *self);

#endif
