// A model as a session would run it at its largest shapes: its steps, and their memory. Nothing is
// packed, and no workspace is taken.
#ifndef WICK_DEVTOOLS_PLAN_REPORT_H
#define WICK_DEVTOOLS_PLAN_REPORT_H

#include <stdbool.h>

#include "wick/wick.h"

// A step, or what a block is given: then `info.op` is "input", "state" or "earlier value".
typedef struct wick_planned_step {
  wick_step_info info;     // without costs
  const int32_t *sources;  // the earlier steps whose results it reads, perhaps through views
  size_t source_count;
} wick_planned_step;

// A stretch of the workspace, from one step to another.
typedef struct wick_planned_allocation {
  int64_t offset, bytes;
  int32_t first, last;
  bool is_scratch;
} wick_planned_allocation;

typedef struct wick_planned_method {
  wick_planned_step *steps;
  wick_planned_allocation *allocations;
  size_t step_count, allocation_count;
  int64_t workspace_bytes;
} wick_planned_method;

typedef struct wick_plan_report {
  size_t model_bytes, session_bytes;  // as wick_model_measure gives them
  int64_t state_bytes;                // a part of a session's
  wick_planned_method *methods;
  wick_model *model;
  wick_session *session;
} wick_plan_report;

// Call wick_plan_report_close after a failure too.
wick_status wick_plan_report_open(const wick_source *source, const wick_options *options,
                                  wick_plan_report *report, wick_error *error);
void wick_plan_report_close(wick_plan_report *report);

#endif
