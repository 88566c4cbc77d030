// Measures the CPU's peak rates, to compare a profile's steps with.
#ifndef WICK_DEVTOOLS_ROOFLINE_H
#define WICK_DEVTOOLS_ROOFLINE_H

#include "wick/wick.h"

// The most that a session's threads can do in a nanosecond, measured now with its instruction set.
typedef struct wick_roofline {
  double multiplies, integer_multiplies;
  double bytes;  // read from main memory
} wick_roofline;
wick_status wick_tools_roofline(wick_session *session, wick_roofline *limits, wick_error *error);

#endif
