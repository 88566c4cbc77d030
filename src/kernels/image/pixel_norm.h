// Layer norm of many short rows, such as the channels of each pixel.
#ifndef WICK_KERNELS_IMAGE_PIXEL_NORM_H
#define WICK_KERNELS_IMAGE_PIXEL_NORM_H

#include "kernels/vector/rows.h"

#define WICK_LONGEST_PIXEL 192  // beyond which a row's own sums hide their latency

// As wick_f32_layer_norm on each of `pixels` dense rows, without the statistics. y may be x.
// A row's result does not depend on the others in the call.
typedef void wick_f32_pixel_norm_fn(const wick_norm_row *row, int64_t pixels, const float *x,
                                    float *y);
extern wick_f32_pixel_norm_fn *const wick_f32_pixel_norm[WICK_ISA_COUNT];

#endif
