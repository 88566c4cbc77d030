// What the runtime asks of a GPU's back end, which is a library of its own.
//
// A GPU runs a session's plans as they are: its workspace and its state mirror the host's, offset
// for offset. A plan's inputs and outputs are on the host. State stays where it was last written.
#ifndef WICK_RUNTIME_GPU_H
#define WICK_RUNTIME_GPU_H

#include "runtime/plan.h"

typedef struct wick_gpu_model wick_gpu_model;
typedef struct wick_gpu_session wick_gpu_session;

struct wick_gpu {
  const struct wick_backend *backend;

  // The first and the second surround the compiling, whose passes and `pack` functions find the
  // model in their CPU context.
  wick_status (*open_model)(wick_gpu *gpu, wick_gpu_model **model, wick_error *error);
  wick_status (*finish_model)(wick_gpu_model *model, wick_error *error);
  void (*close_model)(wick_gpu_model *model);

  wick_status (*open_session)(wick_gpu_model *model, char *state, int64_t state_bytes,
                              wick_gpu_session **session, wick_error *error);
  void (*close_session)(wick_gpu_session *session);

  // In place of wick_plan_run.
  wick_status (*run)(wick_gpu_session *session, const wick_plan *plan, const wick_step_hook *hook,
                     wick_error *error);

  // Whether a shape rule may read the elements of one of the plan's inputs.
  bool (*decides_shapes)(wick_gpu_session *session, const wick_plan *plan, int32_t input);

  // Lets the host read and write these bytes until the next run, if they lie in the state. After a
  // failure, runs fail too until the state is dropped.
  wick_status (*claim)(wick_gpu_session *session, const void *data, int64_t bytes,
                       wick_error *error);
  // The same for all of the state, whose contents are dropped.
  void (*drop_state)(wick_gpu_session *session);
};

#endif
