// Sampling of one image at a batch of a grid's points.
#ifndef WICK_KERNELS_IMAGE_GRID_SAMPLE_H
#define WICK_KERNELS_IMAGE_GRID_SAMPLE_H

#include "base/cpu.h"

#define WICK_GRID_POINTS 64  // the most in a batch
#define WICK_GRID_TAPS 16    // the most that a point reads, so a cubic filter has only two axes

// Numbered as in PyTorch.
typedef enum wick_grid_mode { WICK_GRID_LINEAR, WICK_GRID_NEAREST, WICK_GRID_CUBIC } wick_grid_mode;
typedef enum wick_grid_padding {
  WICK_GRID_ZEROS,
  WICK_GRID_BORDER,
  WICK_GRID_REFLECTION,
} wick_grid_padding;

typedef struct wick_grid_sampling {
  int axes;
  int32_t sizes[3], strides[3];  // from the last axis to the first, as a point lists them
  wick_grid_mode mode;
  wick_grid_padding padding;
  bool aligns_corners;
  int64_t channels, x_channel, y_channel, y_point;  // a count, and strides
} wick_grid_sampling;

typedef void wick_f32_grid_sample_fn(const wick_grid_sampling *sampling, int64_t points,
                                     const float *grid, const float *x, float *y);
extern wick_f32_grid_sample_fn *const wick_f32_grid_sample[WICK_ISA_COUNT];

#endif
