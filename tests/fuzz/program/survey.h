// What a plain run has met, which decides how closely another run must agree with it.
#ifndef WICK_FUZZ_SURVEY_H
#define WICK_FUZZ_SURVEY_H

#include "runtime/session.h"

// Products of three magnitudes from a range of 1e12 lie between these.
#define SURVEY_LARGEST_TAME 1e30
#define SURVEY_SMALLEST_TAME 1e-24

typedef struct survey {
  bool has_met_extremes;  // at which reordering may overflow, underflow, or multiply 0 by infinity
  bool may_round;         // otherwise all numbers were small and whole, and any order is exact
} survey;

// For a guard's `after_step`.
void survey_after_step(const wick_call *call, void *self);

// Whether the last run, which succeeded, broadcast a dynamic size because it was 1. torch.export
// requires sizes that meet to be equal, and the passes may rely on that.
bool survey_broadcast_by_chance(const wick_session *session);

#endif
