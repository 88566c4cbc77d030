// A convolution of planes, whose vectors run along the pixels. No lane is wasted, however few the
// output channels are.
#ifndef WICK_BACKENDS_CPU_KERNELS_PLANAR_H
#define WICK_BACKENDS_CPU_KERNELS_PLANAR_H

#include "base/cpu.h"

// y[o * y_stride + p] = clamp(bias[o] + sum of weights[k * outputs + o] * x[offsets[k] + p] over k)
typedef struct wick_planar {
  int64_t pixels;  // a multiple of the kernel's tile
  int64_t outputs, depth;
  const float *x;
  const int64_t *offsets;
  const float *weights, *bias;
  float *y;
  int64_t y_stride;
  float min, max;
} wick_planar;

typedef struct wick_planar_kernel {
  void (*run)(const wick_planar *job);
  int64_t tile_pixels;
} wick_planar_kernel;

extern const wick_planar_kernel *const wick_f32_planar[WICK_ISA_COUNT];

#endif
