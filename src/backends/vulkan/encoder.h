// How a kernel turns a step into dispatches. It sees the call as the CPU would, but its tensors'
// addresses only name memory: it may take views of them, and must read no element.
#ifndef WICK_BACKENDS_VULKAN_ENCODER_H
#define WICK_BACKENDS_VULKAN_ENCODER_H

#include "backends/vulkan/schedule.h"
#include "backends/vulkan/state.h"

enum { WICK_VK_MOST_PARAMETER_BYTES = 4096, WICK_VK_MOST_GROUPS = 65535 };

// Memory that the plan gives out as a whole: an allocation, an input, a buffer or a constant.
typedef struct wick_vk_owner {
  char *host;
  int64_t bytes;
  wick_vk_range range;      // on the device; of no bytes until a dispatch uses it
  bool on_host, on_device;  // neither until it is written
  bool is_from_host_step;
} wick_vk_owner;

typedef struct wick_vk_use {
  wick_id owner;
  bool writes;
} wick_vk_use;

typedef struct wick_vk_encoder {
  wick_gpu_model *model;
  const wick_vulkan_info *device;
  const wick_vk_state *state;
  const wick_plan *plan;
  wick_vk_owner *owners;  // by id
  wick_vk_schedule *schedule;
  wick_error *error;
  wick_status status;

  // Of the present step.
  WICK_VK_LIST(wick_vk_use) candidates;  // the owners of its tensors
  size_t last_found;
  WICK_VK_LIST(wick_vk_use) uses;  // by its dispatches
  wick_vk_commands dispatches;
  int64_t scratch_bytes;
  const char *failure;  // what its flag means, or NULL
  int64_t downloads;    // the bytes of that buffer that are taken until the next submission
  bool is_declined;     // a range is past the driver's limit
} wick_vk_encoder;

// A kernel fills `pipeline`, and binds at least range 0, which the shader writes.
typedef wick_vk_command wick_vk_dispatch;

// These bind the memory of a tensor, which is an argument, an output or a view of one. They give
// the index of its first element there. The same memory may be read and written.
int32_t wick_vk_read(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                     const wick_tensor *tensor);
int32_t wick_vk_write(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                      const wick_tensor *tensor);

// Binds packed weights or scratch memory, from its start.
void wick_vk_bind(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                  wick_vk_range range, bool writes);

// Memory that lasts for the step, and is not zeroed.
wick_vk_range wick_vk_scratch(wick_vk_encoder *self, int64_t bytes);

// Binds the step's flag. If the shader sets it, the run fails with `message`, a literal.
void wick_vk_bind_flag(wick_vk_encoder *self, wick_vk_dispatch *dispatch, int binding,
                       const char *message);

// Adds a dispatch of x by y by z workgroups, with the bytes of its uniform block. If y and z are 1,
// x may be any number, and the shader takes group_index() and skips those past the end. Parameters
// may change from run to run at no cost, but anything else has the commands recorded again.
// False if the step must run on the CPU.
bool wick_vk_emit(wick_vk_encoder *self, const wick_vk_dispatch *dispatch, const void *parameters,
                  size_t parameter_bytes, int64_t x, int64_t y, int64_t z);

// For the scheduler: starts a step, and lists its `candidates`.
void wick_vk_begin_step(wick_vk_encoder *self, const wick_step *step);

// For the scheduler: sets an owner's place on the host.
void wick_vk_find_owner(wick_vk_encoder *self, wick_id id);

// Keeps the first failure. Returns whether all is well.
bool wick_vk_note_memory(wick_vk_encoder *self, bool has_memory);

#endif
