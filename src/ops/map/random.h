// Random numbers. A draw comes from the machine's state and an index, so threads change nothing.
#ifndef WICK_OPS_MAP_RANDOM_H
#define WICK_OPS_MAP_RANDOM_H

#include "base/table.h"
#include "ops/core/op.h"

static inline uint64_t wick_random_bits(const wick_call *call, int64_t index) {
  return wick_mix(call->cpu->random_state + (uint64_t)(index + 1) * 0x9E3779B97F4A7C15u);
}

// Uniform in [0, 1).
static inline double wick_random_fraction(uint64_t bits) {
  return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

// After its draws, an op calls this so that the next gets others.
static inline void wick_random_advance(const wick_call *call) {
  call->cpu->random_state = wick_mix(call->cpu->random_state + 1);
}

#endif
