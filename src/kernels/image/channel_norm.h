// The two passes of a norm whose statistics are per channel, over `count` dense floats. Element i
// belongs to column i % width.
#ifndef WICK_KERNELS_IMAGE_CHANNEL_NORM_H
#define WICK_KERNELS_IMAGE_CHANNEL_NORM_H

#include "base/cpu.h"

// Adds each element's distance from its column's origin to `sums`, and its square to `squares`.
typedef void wick_f32_column_moments_fn(int64_t count, int64_t width, const float *x,
                                        const double *origins, double *sums, double *squares);
extern wick_f32_column_moments_fn *const wick_f32_column_moments[WICK_ISA_COUNT];

// y = (x - mean) * scale + shift, where y may be x. `terms` holds `width` of each, in that order.
typedef void wick_f32_column_scale_fn(int64_t count, int64_t width, const float *x,
                                      const float *terms, float *y);
extern wick_f32_column_scale_fn *const wick_f32_column_scale[WICK_ISA_COUNT];

#endif
