// A float32 convolution by Winograd's method along one of its axes.
#ifndef WICK_BACKENDS_CPU_LAYERS_WINOGRAD_1D_H
#define WICK_BACKENDS_CPU_LAYERS_WINOGRAD_1D_H

#include "backends/cpu/layers/winograd.h"

// It has the arguments of wick::winograd.
extern const wick_op wick_op_winograd_1d;

typedef struct wick_winograd_1d_params {
  wick_layer_params layer;
  int32_t axis;    // of the window's three
  int32_t points;  // of a tile: 6 or 8
} wick_winograd_1d_params;

// A filter's taps along the axis, in pieces that each fit a tile. The longest come first.
typedef struct wick_filter_pieces {
  int64_t count;  // 0 if there would be too many
  wick_filter_piece at[WICK_1D_MAX_PIECES];
  // For each point, how many pieces, from the first, have a weight there; and the sum of these.
  int64_t at_point[WICK_1D_MAX_POINTS], products;
} wick_filter_pieces;

wick_filter_pieces wick_cut_filter(const wick_axis *axis, int64_t points);

#endif
