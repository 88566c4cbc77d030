// Tells a wrong result from one that rounding explains. Passes reorder sums, and a random program
// may magnify that without bound. So where two runs differ, the plain one is repeated with a little
// noise on every input and result, and how far its outputs then move is what rounding can do.
#ifndef WICK_FUZZ_NOISE_H
#define WICK_FUZZ_NOISE_H

#include "ops/op.h"

typedef enum noise_kind {
  NOISE_NONE,    // since any noise hides a 0 / 0
  NOISE_COARSE,  // rounds to fewer digits, so that a near zero or near tie becomes an exact one
  NOISE_RANDOM
} noise_kind;

typedef struct noise {
  noise_kind kind;
  uint64_t draws;
  bool has_met_extremes;  // at which reordering may overflow, underflow, or multiply 0 by infinity
} noise;

// In proportion to the largest element, or to `hidden` if that is more.
void noise_add(noise *self, const wick_tensor *t, double hidden);

// For a guard's `after_step`.
void noise_after_step(const wick_call *call, void *self);

// The largest difference between two outputs, and the largest magnitude in the first. The distance
// is infinite where shapes, infinities or NaNs differ.
typedef struct distance {
  double largest, scale;
} distance;

distance distance_between(const wick_value *a, const wick_value *b);

#endif
