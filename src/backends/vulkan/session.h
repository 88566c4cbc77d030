// A session's buffers on the device, and what it keeps for each of its plans.
#ifndef WICK_BACKENDS_VULKAN_SESSION_H
#define WICK_BACKENDS_VULKAN_SESSION_H

#include "backends/vulkan/recording.h"
#include "backends/vulkan/scheduler.h"

typedef struct wick_vk_plan {
  const wick_plan *plan;
  const wick_program *program;
  const wick_vk_kernel **kernels;  // for each step
  wick_vk_owner *owners;           // for each operand
  bool *decides_shapes;            // for each value
  wick_vk_recording recording;
  struct wick_vk_plan *next;
} wick_vk_plan;

struct wick_gpu_session {
  wick_gpu_model *model;
  wick_vk_device *device;
  wick_vk_buffer spaces[WICK_VK_WEIGHTS];
  wick_vk_state state;
  wick_error failed_claim;
  wick_vk_schedule schedule;  // of the present run
  wick_vk_encoder encoder;
  wick_vk_plan *plans;  // the one that was used last comes first
  int64_t times_recorded;
  int64_t small_runs;  // in a row, that needed far less than the buffers hold
};

wick_status wick_vk_session_open(wick_gpu_model *model, char *state, int64_t state_bytes,
                                 wick_gpu_session **session, wick_error *error);
void wick_vk_session_close(wick_gpu_session *self);

// Writes the session's schedule for a run of a plan.
wick_status wick_vk_session_schedule(wick_gpu_session *self, const wick_plan *plan,
                                     wick_vk_watching watching, wick_error *error);

// Then sizes the buffers for it, and gives its command buffers.
wick_status wick_vk_session_record(wick_gpu_session *self, wick_vk_recording **recording,
                                   wick_error *error);

// As in runtime/gpu.h.
bool wick_vk_decides_shapes(wick_gpu_session *self, const wick_plan *plan, int32_t input);
wick_status wick_vk_claim(wick_gpu_session *self, const void *data, int64_t bytes,
                          wick_error *error);
void wick_vk_drop_state(wick_gpu_session *self);

#endif
