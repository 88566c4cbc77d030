#include "kernels/image/grid_sample.h"

#include <string.h>

// One of the pixels that each point of a batch reads. An offset of -1 lies outside the image.
typedef struct grid_tap {
  int32_t offsets[WICK_GRID_POINTS];
  float weights[WICK_GRID_POINTS];
} grid_tap;

#define WICK_KERNEL_FILE "kernels/image/grid_sample.inc"
#include "kernels/simd/each_isa.h"

wick_f32_grid_sample_fn *const wick_f32_grid_sample[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_grid_sample)};
