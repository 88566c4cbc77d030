// The geometry of a window that slides over the last dimensions: convolution's and pooling's.
#ifndef WICK_OPS_NN_WINDOW_H
#define WICK_OPS_NN_WINDOW_H

#include "ops/core/rules.h"

typedef struct wick_axis {
  int64_t input, output, kernel, stride, dilation, pad_before, pad_after;
} wick_axis;

// Always three axes (depth, height, width); a window of fewer has the first ones at size 1.
typedef struct wick_window {
  int rank;
  wick_axis axes[3];
} wick_window;

// The indices of the arguments, or -1. Each is a list with one value for all axes or one for each;
// Wick's own nodes may also give padding as all the amounts before and then all those after.
typedef struct wick_window_args {
  int kernel, stride, padding, dilation;
} wick_window_args;

// Sets all but `output`. Without a kernel argument, its sizes are the last ones of `weight`.
wick_status wick_window_read(const wick_call *call, wick_window_args args, int rank,
                             const wick_tensor *input, const wick_tensor *weight,
                             wick_window *window);

// Reads one more list of that kind, with values from `lowest`, for the window's real axes.
wick_status wick_window_list(const wick_call *call, int arg, const char *what, int rank,
                             int64_t lowest, int64_t values[3]);

// Sets each axis's `output`, and the last sizes of `out`.
wick_status wick_window_fit(const wick_call *call, bool rounds_up, wick_window *window,
                            wick_tensor *out);

// The same for a transposed convolution with this output padding.
wick_status wick_window_fit_transposed(const wick_call *call, const int64_t extra[3],
                                       wick_window *window, wick_tensor *out);

// The taps from `first` to before `end` lie inside the input. Tap 0 would be at `origin`.
typedef struct wick_taps {
  int64_t origin, first, end;
} wick_taps;

// Those of `count` places, `step` apart from `origin`, that lie from `low` to before `high`.
WICK_INLINE wick_taps wick_places_within(int64_t origin, int64_t step, int64_t count, int64_t low,
                                         int64_t high) {
  int64_t first = wick_max(low - origin, 0), end = wick_max(high - origin, 0);
  if (step != 1) {
    first = wick_ceil_div(first, step);
    end = wick_ceil_div(end, step);
  }
  end = wick_min(end, count);
  return (wick_taps){origin, wick_min(first, end), end};
}

static inline wick_taps wick_axis_taps(const wick_axis *axis, int64_t position) {
  int64_t origin = position * axis->stride - axis->pad_before;
  return wick_places_within(origin, axis->dilation, axis->kernel, 0, axis->input);
}

// The positions from `first` to before `end` put a tap inside a part of the input. At position 0 it
// would be at `origin`.
typedef wick_taps wick_positions;

static inline wick_positions wick_axis_positions(const wick_axis *axis, int64_t tap, int64_t low,
                                                 int64_t high) {
  int64_t origin = tap * axis->dilation - axis->pad_before;
  return wick_places_within(origin, axis->stride, axis->output, low, high);
}

// The share of all positions' taps that lie inside the input.
double wick_window_share_inside(const wick_window *window);

// A tensor of [batch,] channels and `rank` axes, as one of five dimensions.
wick_tensor wick_window_tensor(const wick_tensor *t, int rank);

#endif
