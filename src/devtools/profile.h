// Times each step of a method, and measures the CPU's peak rates to compare them with.
#ifndef WICK_DEVTOOLS_PROFILE_H
#define WICK_DEVTOOLS_PROFILE_H

#include "devtools/step_info.h"

// Repeats the last run `runs` times, and reports each step with its median time. That run's inputs
// must still be there, and it may have had no output buffers.
typedef void wick_step_report(void *context, const wick_step_info *step);
wick_status wick_tools_profile(wick_session *session, size_t runs, wick_step_report *report,
                               void *context, wick_error *error);

// The most that a session's threads can do in a nanosecond, measured now with its instruction set.
typedef struct wick_roofline {
  double multiplies, integer_multiplies;
  double bytes;  // read from main memory
} wick_roofline;
wick_status wick_tools_roofline(wick_session *session, wick_roofline *limits, wick_error *error);

#endif
