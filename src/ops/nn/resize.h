// Resizing of a call's first argument to its first output, along the dimensions from 2 on.
#ifndef WICK_OPS_NN_RESIZE_H
#define WICK_OPS_NN_RESIZE_H

#include <math.h>

#include "kernels/image/resize.h"
#include "ops/nn/stencil.h"

typedef enum wick_resize_filter {
  WICK_NEAREST,
  WICK_NEAREST_EXACT,
  WICK_LINEAR,
  WICK_CUBIC,
  WICK_SMOOTH_LINEAR,  // these three are antialiased: they widen as the image shrinks
  WICK_SMOOTH_CUBIC,
  WICK_SMOOTH_LANCZOS,
} wick_resize_filter;

typedef struct wick_resize_axis {
  wick_resize_filter filter;
  int64_t from, to;
  double step;  // through the input, for each output position
  bool aligns_corners;
  wick_dtype precision;  // of positions
  bool may_shrink;       // it stands for every axis that is no longer, when scratch is sized
} wick_resize_axis;

// Of a call of an upsample operator. The axes that its tensor lacks come first, with a size of 1.
void wick_resize_read_axes(const wick_call *call, wick_resize_axis axes[3]);

// Whether each output reads only its own pixel, as in PyTorch. A neighbour's weight would be 0, but
// its NaN or infinity would still spread.
static inline bool wick_resize_keeps_pixels(const wick_resize_axis *axis) {
  return !axis->may_shrink && axis->to == axis->from && axis->filter >= WICK_LINEAR &&
         axis->filter != WICK_CUBIC;
}

// Where an output position lies in the input, for a filter that is not antialiased. It lies inside,
// but for the cubic one.
static inline double wick_resize_source(const wick_resize_axis *axis, int64_t position) {
  double centre = axis->filter == WICK_NEAREST || axis->aligns_corners ? 0 : 0.5;
  double at = axis->step * ((double)position + centre);
  at = axis->filter < WICK_LINEAR ? (float)at : wick_in_precision(axis->precision, at - centre);
  double last = (double)(axis->from - 1);
  return axis->filter == WICK_CUBIC ? at : at < 0 ? 0 : at < last ? at : last;
}

// For the filters from WICK_LINEAR on. A position's taps are adjacent, and in order.
int64_t wick_resize_most_taps(const wick_resize_axis *axis);
int64_t wick_resize_all_taps(const wick_resize_axis *axis);  // room for those of all positions
void wick_resize_weigh(const wick_resize_axis *axis, int64_t position, wick_stencil *stencil);

// The same for every position, as the kernels take it.
typedef struct wick_resize_table {
  const wick_filter_taps *taps;
  int shift;
} wick_resize_table;

int64_t wick_resize_table_bytes(const wick_resize_axis *axis);
wick_resize_table wick_resize_table_make(const wick_resize_axis *axis, bool is_byte, void *room);

// How many channels a pixel of a line has: all in a channels-last tensor, and otherwise 1.
static inline int64_t wick_resize_channels(const wick_tensor *t) {
  return t->strides[1] == 1 ? t->sizes[1] : 1;
}

// In float64, with an axis for each of the tensor's.
int64_t wick_resize_axes_scratch(const wick_call *call, const wick_resize_axis *axes);
void wick_resize_axes(const wick_call *call, const wick_resize_axis *axes);

// In the other dtypes. These take three axes, of which the first may have a size of 1.
int64_t wick_resize_lines_scratch(const wick_call *call, const wick_resize_axis axes[3]);
void wick_resize_lines(const wick_call *call, const wick_resize_axis axes[3]);

// For the nearest filters, in any dtype.
int64_t wick_resize_nearest_scratch(const wick_call *call);
void wick_resize_nearest(const wick_call *call, const wick_resize_axis axes[3]);

#endif
