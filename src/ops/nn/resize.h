// Resizing of a call's first argument to its first output, along the dimensions from 2 on.
#ifndef WICK_OPS_NN_RESIZE_H
#define WICK_OPS_NN_RESIZE_H

#include <math.h>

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
} wick_resize_axis;

// Whether each output reads only its own pixel, as in PyTorch. A neighbour's weight would be 0, but
// its NaN or infinity would still spread.
static inline bool wick_resize_keeps_pixels(const wick_resize_axis *axis) {
  return axis->to == axis->from && axis->filter >= WICK_LINEAR && axis->filter != WICK_CUBIC;
}

// Where an output position lies in the input, for a filter that is not antialiased. It lies inside,
// but for the cubic one.
static inline double wick_resize_source(const wick_resize_axis *axis, int64_t position) {
  double centre = axis->filter == WICK_NEAREST || axis->aligns_corners ? 0 : 0.5;
  double at = axis->step * ((double)position + centre);
  at = axis->filter < WICK_LINEAR ? (float)at : wick_in_precision(axis->precision, at - centre);
  return axis->filter == WICK_CUBIC ? at : fmin(fmax(at, 0), (double)(axis->from - 1));
}

// Any filter, rank and dtype, one axis after the other.
int64_t wick_resize_axes_scratch(const wick_call *call, const wick_resize_axis *axes);
void wick_resize_axes(const wick_call *call, const wick_resize_axis *axes);

// Faster, for two axes with a nearest filter, or with the linear one in float32.
int64_t wick_resize_lines_scratch(const wick_call *call);
void wick_resize_lines(const wick_call *call, const wick_resize_axis axes[2]);

#endif
