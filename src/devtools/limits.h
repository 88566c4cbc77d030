// Measures the machine's peak arithmetic and memory rates, against which the profile sets each
// step.
#ifndef WICK_DEVTOOLS_LIMITS_H
#define WICK_DEVTOOLS_LIMITS_H

#include "wick/wick.h"

// The most that a session's threads can do in a nanosecond, measured now with its instruction set.
typedef struct wick_limits {
  double multiplies, integer_multiplies;
  double bytes;  // read from main memory
} wick_limits;
wick_status wick_tools_limits(wick_session *session, wick_limits *limits, wick_error *error);

#endif
