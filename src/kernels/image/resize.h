// The two halves of resizing: along a line of pixels, and between lines.
#ifndef WICK_KERNELS_IMAGE_RESIZE_H
#define WICK_KERNELS_IMAGE_RESIZE_H

#include "base/cpu.h"

// The input positions that make up one output position: `count` of them from `first`.
typedef struct wick_filter_taps {
  int32_t first, count;
  const float *weights;
} wick_filter_taps;

// With a `shift`, values are the levels of uint8 and weights are whole numbers. Their exact sum is
// then shifted, rounded and clamped to such a level.

// Writes `count` dense pixels of `channels` adjacent floats, from a dense line of such pixels.
typedef void wick_f32_resample_fn(const wick_filter_taps *taps, int64_t count, int64_t channels,
                                  int shift, const float *x, float *y);
extern wick_f32_resample_fn *const wick_f32_resample[WICK_ISA_COUNT];

// y = the sum of `count` lines of `length` floats, each times its weight
typedef void wick_f32_blend_fn(int64_t count, const float *const *lines, const float *weights,
                               int64_t length, int shift, float *y);
extern wick_f32_blend_fn *const wick_f32_blend[WICK_ISA_COUNT];

#endif
