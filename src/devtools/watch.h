// Shows each intermediate tensor of a run as it is computed, for step dumps and `wick diff`.
#ifndef WICK_DEVTOOLS_WATCH_H
#define WICK_DEVTOOLS_WATCH_H

#include <stdbool.h>

#include "wick/wick.h"

typedef struct wick_result {
  wick_step_info step;  // that made it, without costs
  size_t step_number;   // among the steps that this run has executed
  int output;           // which of the step's; -1 for a later view of one
  // The same in any run of this file for the same result of the file, with or without passes. 0 if
  // the file has no such result.
  uint64_t origin;
  wick_value tensor;  // which lasts only for the call
} wick_result;

// Returning false ends the run, which then has no outputs and is no failure.
typedef bool wick_result_watcher(void *context, const wick_result *result);

// Stands in for wick_session_run.
wick_status wick_tools_watch(wick_session *session, const char *method, const wick_value *inputs,
                             size_t input_count, wick_result_watcher *watcher, void *context,
                             wick_error *error);

#endif
