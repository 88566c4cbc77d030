// Runs a session's steps so that AddressSanitizer sees each stay within its own tensors. To the
// sanitizer a workspace is otherwise one block.
#ifndef WICK_FUZZ_GUARD_H
#define WICK_FUZZ_GUARD_H

#include "runtime/session.h"

typedef void fuzz_step_hook(const wick_call *call, void *context);

typedef struct fuzz_guard {
  wick_step_hook hook;
  wick_session *session;
  fuzz_step_hook *after_step;  // optional
  void *context;
} fuzz_guard;

// `self` must last as long as the session runs.
void fuzz_guard_attach(fuzz_guard *self, wick_session *session);

#endif
