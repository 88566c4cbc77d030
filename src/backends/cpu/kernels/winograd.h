// The transforms of Winograd's 3x3 convolution, for tiles of `size` x `size` outputs, where `size`
// is 2 or 4. A transformed tile has (size + 2)^2 points. Channels are adjacent throughout.
#ifndef WICK_BACKENDS_CPU_KERNELS_WINOGRAD_H
#define WICK_BACKENDS_CPU_KERNELS_WINOGRAD_H

#include "base/dtype.h"
#include "kernels/vector/elementwise.h"

#define WICK_WINOGRAD_MAX_POINTS 36

// A transformed filter is the five taps of its middle row and column, and then its points. The
// corner points are the other four taps, so a direct sum needs no further weights.
#define WICK_WINOGRAD_KEPT_TAPS 5

static inline int wick_winograd_tap_place(int size, int tap) {
  int y = tap / 3, x = tap % 3;
  if (y == 1 || x == 1) return y == 1 ? 1 + x : 2 * y;
  return WICK_WINOGRAD_KEPT_TAPS + (y / 2 * (size + 2) + x / 2) * (size + 1);
}

// Filters that are kept as their nine taps, each of `count` adjacent halves in whole vectors.
typedef struct wick_winograd_taps {
  const void *data;
  wick_dtype dtype;
  int64_t count;
} wick_winograd_taps;

// output = clamp(transform(products) * scale + bias + residual)
typedef struct wick_winograd_tile {
  int64_t size, channels;
  const float *products;  // these and the biases are padded to whole vectors
  int64_t point_stride;
  const float *bias, *scale;  // the second may be NULL
  const void *residual;       // NULL, or with the output's strides; it may be the output
  void *output;
  wick_dtype dtype;       // of those two
  int64_t rows, columns;  // of the tile that lie inside the output
  int64_t row_stride, pixel_stride;
  float min, max;
} wick_winograd_tile;

// A tile's inputs, row by row, and how many of its rows and columns of outputs count.
typedef struct wick_winograd_patch {
  int64_t size, channels, rows, columns;
  wick_dtype dtype;  // only `gather` takes halves
  const void *pixels[WICK_WINOGRAD_MAX_POINTS];
} wick_winograd_patch;

typedef struct wick_winograd_kernel {
  // Turns nine taps into a transformed filter, in place. Each tap and point is `count` adjacent
  // floats, which is whole vectors.
  void (*filters)(int64_t size, int64_t count, float *filters);
  // Makes one row of the points, which lie `stride` apart.
  void (*filter_row)(int64_t size, int64_t row, const wick_winograd_taps *taps, float *points,
                     int64_t stride);
  // These two write whole vectors, and may write over the pixels. The first copies them as floats,
  // through an activation that is NULL, a clamp or a leaky ReLU.
  void (*gather)(const wick_winograd_patch *patch, const wick_activation *activation, float *pixels,
                 int64_t stride);
  void (*input)(const wick_winograd_patch *patch, float *points, int64_t stride);
  void (*output)(const wick_winograd_tile *tile);
  // The same for direct sums in place of the products: padded pixels, `stride` apart.
  void (*store)(const wick_winograd_tile *tile, const float *sums, int64_t stride);
  // Whether all is zero, or each window's sum of magnitudes is `margin` times the patch's finite
  // Euclidean norm. `weights` has a factor for each channel in the first, and then for the second.
  bool (*is_even)(const wick_winograd_patch *patch, const float *weights, float margin);
} wick_winograd_kernel;

extern const wick_winograd_kernel *const wick_f32_winograd[WICK_ISA_COUNT];

// Along one axis a tile has four outputs. One of 6 points takes 3 taps, and one of 8 takes 5.
enum { WICK_1D_OUTPUTS = 4, WICK_1D_MAX_POINTS = 8, WICK_1D_MAX_PIECES = 16 };
#define WICK_WINOGRAD_MAX_TAPS 128  // of a filter, along all axes

// Some of a filter's taps, which lie as far apart as its stride. The first lies over the tile's
// pixel number `lead`.
typedef struct wick_filter_piece {
  int32_t first, taps, lead;
} wick_filter_piece;

// A tile's inputs: a line of `points` pixels for each piece and each tap along the other axes. A
// pixel lies at the sum of two offsets from `image`, in bytes, and is `zeros` if that is negative.
typedef struct wick_winograd_lines {
  int64_t points, channels, piece_count, cross_taps;
  const wick_filter_piece *pieces;
  const wick_activation *activation;  // NULL, a clamp or a leaky ReLU
  const float *weights;               // these two as in wick_winograd_kernel's `is_even`
  float margin;
  int64_t outputs;  // that count
  const char *image, *zeros;
  wick_dtype dtype;
  int64_t along[WICK_1D_MAX_PIECES][WICK_1D_MAX_POINTS], across[WICK_WINOGRAD_MAX_TAPS];
} wick_winograd_lines;

typedef struct wick_winograd_1d_kernel {
  // Turns `points - 3` taps into points. Each is `count` floats, which is whole vectors. A NULL tap
  // is zeros, and a NULL point is not wanted.
  void (*filters)(int64_t points, int64_t count, const float *const *taps, float *const *to);
  // Writes each point, or each pixel if not `transforms`, of all the lines one after the other, and
  // up to a vector more. Returns whether the tile is even.
  bool (*input)(const wick_winograd_lines *lines, bool transforms, float *to, int64_t stride);
  // The tile has one row, and its `size` is its points.
  void (*output)(const wick_winograd_tile *tile);
} wick_winograd_1d_kernel;

extern const wick_winograd_1d_kernel *const wick_f32_winograd_1d[WICK_ISA_COUNT];

#endif
