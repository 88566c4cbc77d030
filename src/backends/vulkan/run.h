// Carries out a schedule.
#ifndef WICK_BACKENDS_VULKAN_RUN_H
#define WICK_BACKENDS_VULKAN_RUN_H

#include "backends/vulkan/session.h"

// As `run` in runtime/gpu.h.
wick_status wick_vk_run(wick_gpu_session *session, const wick_plan *plan,
                        const wick_step_hook *hook, wick_error *error);

#endif
