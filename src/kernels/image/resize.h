// The two halves of bilinear resizing: along a line of pixels, and between two lines.
#ifndef WICK_KERNELS_IMAGE_RESIZE_H
#define WICK_KERNELS_IMAGE_RESIZE_H

#include "base/cpu.h"

// One output position's two neighbours in the input.
typedef struct wick_neighbours {
  int64_t first, second;  // offsets, in elements
  double weight;          // of the second
} wick_neighbours;

// Writes `count` dense pixels of `channels` adjacent floats.
typedef void wick_f32_resample_fn(const wick_neighbours *neighbours, int64_t count,
                                  int64_t channels, const float *x, float *y);
extern wick_f32_resample_fn *const wick_f32_resample[WICK_ISA_COUNT];

// y = a * (1 - weight) + b * weight
typedef void wick_f32_blend_fn(int64_t count, const float *a, const float *b, float weight,
                               float *y);
extern wick_f32_blend_fn *const wick_f32_blend[WICK_ISA_COUNT];

#endif
