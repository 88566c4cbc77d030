// Finds the session's state behind a method's values.
#ifndef WICK_RUNTIME_TRAINING_PARAMETERS_H
#define WICK_RUNTIME_TRAINING_PARAMETERS_H

#include "import/executorch/flow.h"
#include "runtime/session.h"

// The state that one of the file's values lies in, or NULL.
const wick_tensor *wick_state_of(const wick_session_method *method, const wick_flow *flow,
                                 int32_t value);

// The state's elements if that output is all of them as they lie, as a weight under training is.
// Otherwise NULL.
void *wick_state_output(const wick_session_method *method, const wick_flow *flow, size_t output);

// A caller writes parameters and attributes in place, which a GPU would not see.
static inline wick_status wick_require_cpu(const wick_gpu *gpu, wick_error *error) {
  WICK_CHECK(error, !gpu, WICK_UNSUPPORTED, "training and live attributes are for the CPU alone");
  return WICK_OK;
}

#endif
