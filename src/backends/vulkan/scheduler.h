// Decides where each step of a plan runs, and what must cross between the host and the device.
#ifndef WICK_BACKENDS_VULKAN_SCHEDULER_H
#define WICK_BACKENDS_VULKAN_SCHEDULER_H

#include "backends/vulkan/kernels/kernels.h"

typedef enum wick_vk_watching {
  WICK_VK_UNWATCHED,
  WICK_VK_TIMED,     // with a timestamp around each step
  WICK_VK_STEPWISE,  // each step is submitted alone, and its outputs come to the host
} wick_vk_watching;

// Writes the encoder's `schedule` for its `plan`, which is bound. `kernels` has one or NULL for
// each of the program's steps. The constants among its `owners` keep their ranges from run to run.
wick_status wick_vk_schedule_run(wick_vk_encoder *encoder, const wick_vk_kernel *const *kernels,
                                 wick_vk_watching watching);

#endif
