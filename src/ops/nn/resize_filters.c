// The taps and weights of each filter that resizes.
#include "ops/nn/resize.h"

// How far a filter reaches to each side, in pixels of the input.
static double radius_of(const wick_resize_axis *axis) {
  static const double radii[] = {0.5, 0.5, 1, 2, 1, 2, 3};
  double stretch = axis->filter >= WICK_SMOOTH_LINEAR ? fmax(axis->step, 1) : 1;
  return wick_in_precision(axis->precision, radii[axis->filter] * stretch);
}

int64_t wick_resize_most_taps(const wick_resize_axis *axis) {
  if (wick_resize_keeps_pixels(axis)) return 1;
  if (axis->filter == WICK_LINEAR) return 2;
  if (axis->may_shrink && axis->filter >= WICK_SMOOTH_LINEAR) return axis->from;
  return wick_min(2 * (int64_t)ceil(radius_of(axis)) + 1, axis->from);
}

// A radius is at most 3 steps or 3 pixels, and `to` steps span the input at most twice.
int64_t wick_resize_all_taps(const wick_resize_axis *axis) {
  int64_t taps = wick_size_mul(axis->to, wick_resize_most_taps(axis));
  return axis->may_shrink ? wick_min(taps, 12 * axis->from + 9 * axis->to) : taps;
}

static double sinc(double x) {
  double angle = x * 3.14159265358979323846;
  return x == 0 ? 1 : sin(angle) / angle;
}

static double weight_at(wick_resize_filter filter, double distance) {
  switch (filter) {
    case WICK_CUBIC: return wick_cubic_weight(distance, -0.75);
    case WICK_SMOOTH_CUBIC: return wick_cubic_weight(distance, -0.5);
    case WICK_SMOOTH_LANCZOS: return fabs(distance) < 3 ? sinc(distance) * sinc(distance / 3) : 0;
    default: return fabs(distance) < 1 ? 1 - fabs(distance) : 0;
  }
}

// The part of the filter that lies outside the input is left out, and the rest scaled to sum to 1.
static void weigh_smoothly(const wick_resize_axis *axis, int64_t position, wick_stencil *stencil) {
  wick_dtype precision = axis->precision;
  double centre = wick_in_precision(precision, axis->step * ((double)position + 0.5));
  double low = wick_in_precision(precision, centre - radius_of(axis)) + 0.5;
  double high = wick_in_precision(precision, centre + radius_of(axis)) + 0.5;
  double size = (double)axis->from, shrink = 1 / fmax(axis->step, 1), total = 0;
  int64_t first = (int64_t)fmin(fmax(low, 0), size);
  int64_t end = wick_min((int64_t)fmin(high, size), first + wick_resize_most_taps(axis));
  for (int64_t i = first; i < end; i++) {
    double weight = weight_at(axis->filter, ((double)i - centre + 0.5) * shrink);
    wick_stencil_add(stencil, i, weight);
    total += weight;
  }
  for (int64_t i = 0; total != 0 && i < stencil->count; i++) stencil->taps[i].weight /= total;
}

void wick_resize_weigh(const wick_resize_axis *axis, int64_t position, wick_stencil *stencil) {
  if (wick_resize_keeps_pixels(axis)) {
    wick_stencil_add(stencil, position, 1);
    return;
  }
  if (axis->filter >= WICK_SMOOTH_LINEAR) {
    weigh_smoothly(axis, position, stencil);
    return;
  }
  double at = wick_resize_source(axis, position);
  if (at > (double)axis->from) at = (double)axis->from;
  int64_t left = wick_min((int64_t)at - (at < 0), axis->from - 1);
  int64_t radius = axis->filter == WICK_CUBIC ? 2 : 1;
  for (int64_t i = left + 1 - radius; i <= left + radius; i++) {
    wick_stencil_add(stencil, wick_clamp(i, 0, axis->from - 1),
                     weight_at(axis->filter, (double)i - at));
  }
}

// For uint8, PyTorch rounds the weights to as many binary places as an int16 has room for.
static int binary_places(double largest) {
  int places = 1;
  while (places < 22 && largest * (double)(2 << places) + 0.5 < 0x1p15) places++;
  return places;
}

// One stencil, the taps, and the weights in float64 and in float32, in that order.
int64_t wick_resize_table_bytes(const wick_resize_axis *axis) {
  int64_t taps = wick_size_add(wick_size_mul(axis->to, sizeof(wick_filter_taps)),
                               wick_size_mul(wick_resize_most_taps(axis), sizeof(wick_tap)));
  int64_t weights = wick_size_mul(wick_resize_all_taps(axis), sizeof(double) + sizeof(float));
  return wick_round_up(wick_size_add(taps, weights), WICK_ALIGNMENT);
}

wick_resize_table wick_resize_table_make(const wick_resize_axis *axis, bool is_byte, void *room) {
  int64_t most = wick_resize_most_taps(axis), count = 0;
  wick_stencil stencil = {room, 0};
  wick_filter_taps *taps = (wick_filter_taps *)(stencil.taps + most);
  double *exact = (double *)(taps + axis->to), largest = 0;
  float *weights = (float *)(exact + axis->to * most);
  for (int64_t i = 0; i < axis->to; i++) {
    stencil.count = 0;
    wick_resize_weigh(axis, i, &stencil);
    taps[i] = (wick_filter_taps){stencil.count ? (int32_t)stencil.taps[0].index : 0,
                                 (int32_t)stencil.count, weights + count};
    for (int64_t k = 0; k < stencil.count; k++, count++) {
      exact[count] = stencil.taps[k].weight;
      if (exact[count] > largest) largest = exact[count];
    }
  }
  int shift = is_byte ? binary_places(largest) : 0;
  for (int64_t i = 0; i < count; i++)
    weights[i] = (float)(is_byte ? round(exact[i] * (double)(1 << shift)) : exact[i]);
  return (wick_resize_table){taps, shift};
}
