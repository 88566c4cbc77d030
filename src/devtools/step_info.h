// How the profile, the plan report and the watcher describe a step.
#ifndef WICK_DEVTOOLS_STEP_INFO_H
#define WICK_DEVTOOLS_STEP_INFO_H

#include "wick/wick.h"

// One step of a method as a session last ran it.
typedef struct wick_step_info {
  const char *op;            // what runs, such as "wick::conv"
  const char *exported;      // the operator in the file that it stands for
  const char *const *fused;  // the others whose work it does
  size_t fused_count;
  int32_t instruction;
  wick_value input, output;  // the first of each; no data
  double multiplies;         // multiply-adds
  double bytes;              // of its arguments, packed weights and outputs
  double nanoseconds;
} wick_step_info;

// All but the costs.
struct wick_call;
wick_step_info wick_step_describe(const struct wick_call *call);

#endif
