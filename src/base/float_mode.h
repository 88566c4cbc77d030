// A thread's floating-point mode: how it rounds, and whether it flushes subnormals to zero. Traps
// and exception flags are no part of it.
#ifndef WICK_BASE_FLOAT_MODE_H
#define WICK_BASE_FLOAT_MODE_H

#include "base/common.h"

typedef uint32_t wick_float_mode;

// Rounds to nearest, and keeps subnormals.
#define WICK_FLOAT_MODE_IEEE 0

wick_float_mode wick_float_mode_get(void);

// Sets this thread's mode, and returns the one that it had.
wick_float_mode wick_float_mode_swap(wick_float_mode mode);

#endif
