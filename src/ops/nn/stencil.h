// Weighted sums of neighbouring pixels, which resizing, grid sampling and RoI align are made of.
#ifndef WICK_OPS_NN_STENCIL_H
#define WICK_OPS_NN_STENCIL_H

#include "ops/core/rules.h"

typedef struct wick_tap {
  int64_t index;
  double weight;
} wick_tap;

// The positions along one axis that make up a result.
typedef struct wick_stencil {
  wick_tap *taps;
  int64_t count;
} wick_stencil;

// A position that is one of the last two again adds to that one's weight.
void wick_stencil_add(wick_stencil *stencil, int64_t index, double weight);

// Keys' cubic convolution kernel, whose slope at a distance of 1 is `slope`.
double wick_cubic_weight(double distance, double slope);

// PyTorch finds positions in the precision that it computes in, and which pixel wins depends on it.
static inline double wick_in_precision(wick_dtype dtype, double x) {
  return dtype == WICK_FLOAT64 ? x : (float)x;
}

// Writes one pixel at `to` in `out`: for each channel of an image, the sum over all combinations of
// the stencils' taps. There is a stencil for each axis of `input`, which is float32 or float64.
void wick_stencil_sample(const wick_tensor *input, int64_t image, const wick_stencil *stencils,
                         const wick_tensor *out, int64_t to);

#endif
