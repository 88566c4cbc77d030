// The transforms of Winograd's 3x3 convolution, for tiles of `size` x `size` outputs, where `size`
// is 2 or 4. A transformed tile has (size + 2)^2 points. Channels are adjacent throughout.
#ifndef WICK_BACKENDS_CPU_KERNELS_WINOGRAD_H
#define WICK_BACKENDS_CPU_KERNELS_WINOGRAD_H

#include "base/cpu.h"

#define WICK_WINOGRAD_MAX_POINTS 36

// A transformed filter is the five taps of its middle row and column, and then its points. The
// corner points are the other four taps, so a direct sum needs no further weights.
#define WICK_WINOGRAD_KEPT_TAPS 5

static inline int wick_winograd_tap_place(int size, int tap) {
  int y = tap / 3, x = tap % 3;
  if (y == 1 || x == 1) return y == 1 ? 1 + x : 2 * y;
  return WICK_WINOGRAD_KEPT_TAPS + (y / 2 * (size + 2) + x / 2) * (size + 1);
}

// output = clamp(transform(products) + bias + residual)
typedef struct wick_winograd_tile {
  int64_t size, channels;
  const float *products;  // these and the biases are padded to whole vectors
  int64_t point_stride;
  const float *bias;
  const float *residual;  // NULL, or with the output's strides; it may be the output
  float *output;
  int64_t rows, columns;  // of the tile that lie inside the output
  int64_t row_stride, pixel_stride;
  float min, max;
} wick_winograd_tile;

// Over a pixel's channels, each with a weight for either: the sum of magnitudes, and of squares.
// The second is 0 only for a pixel of zeros.
typedef struct wick_pixel_magnitude {
  float sum, squares;
} wick_pixel_magnitude;

typedef struct wick_winograd_kernel {
  // Turns nine taps into a transformed filter, in place. Each tap and point is `count` adjacent
  // floats, which is whole vectors.
  void (*filters)(int64_t size, int64_t count, float *filters);
  // `pixels` lists the tile's inputs row by row. Whole vectors are written.
  void (*input)(int64_t size, int64_t channels, const void *const *pixels, float *points,
                int64_t stride);
  void (*output)(const wick_winograd_tile *tile);
  // `weights` has those for the sums, and then those for the squares.
  void (*measure)(int64_t pixels, int64_t channels, const float *x, const float *weights,
                  wick_pixel_magnitude *magnitudes);
} wick_winograd_kernel;

extern const wick_winograd_kernel *const wick_f32_winograd[WICK_ISA_COUNT];

#endif
