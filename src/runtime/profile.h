// How a profile, the plan report and the watcher describe a step.
#ifndef WICK_RUNTIME_PROFILE_H
#define WICK_RUNTIME_PROFILE_H

#include "wick/wick.h"

// All but the index and the costs.
struct wick_call;
wick_step_info wick_step_describe(const struct wick_call *call);

#endif
