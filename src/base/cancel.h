// Asks the caller whether a load or a run is still wanted.
#ifndef WICK_BASE_CANCEL_H
#define WICK_BASE_CANCEL_H

#include "base/error.h"

// Only the thread that called Wick uses it.
typedef struct wick_cancel {
  int (*should_cancel)(void *context);
  void *context;
  int64_t round_cycles;  // a job that costs more is done in rounds, with a question between them
  bool may_cut_jobs;     // a built-in step is running, whose results are dropped if it is cut short
  bool is_cancelled;     // until the next load or run begins
} wick_cancel;

// NULL stands for a caller who never cancels.
static inline bool wick_cancel_poll(wick_cancel *self) {
  if (WICK_DEVICE || !self) return false;
  if (!self->is_cancelled) self->is_cancelled = self->should_cancel(self->context) != 0;
  return self->is_cancelled;
}

#define WICK_FAIL_CANCELLED(error) WICK_FAIL(error, WICK_CANCELLED, "cancelled by the caller")

#endif
