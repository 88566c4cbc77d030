#include "kernels/micro/f32_conv.h"

static void f32_three_by_four(const f32_tile *tile) {
  const float *x = tile->patches, *y = x + tile->depth, *z = y + tile->depth, *w = tile->weights;
  f32_lanes first = f32_zeros(), second = first, third = first;
  for (const float *end = y; x != end; w += F32_PLAIN_CHANNELS) {
    f32_lanes weights = f32_load(w);
    first = f32_add_scaled(first, weights, *x++);
    second = f32_add_scaled(second, weights, *y++);
    third = f32_add_scaled(third, weights, *z++);
  }
  ptrdiff_t stride = tile->output_stride;
  f32_epilogue(tile->output, first, tile->biases, tile->range, tile->channels);
  f32_epilogue(tile->output + stride, second, tile->biases, tile->range, tile->channels);
  f32_epilogue(tile->output + 2 * stride, third, tile->biases, tile->range, tile->channels);
}

static void f32_one_by_four(const f32_tile *tile) {
  const float *x = tile->patches, *w = tile->weights;
  f32_lanes sum = f32_zeros();
  for (const float *end = x + tile->depth; x != end; w += F32_PLAIN_CHANNELS)
    sum = f32_add_scaled(sum, f32_load(w), *x++);
  f32_epilogue(tile->output, sum, tile->biases, tile->range, tile->channels);
}

WICK_MICRO void wick_f32_conv(const void *params, const wick_band *band) {
  f32_conv_run(params, band, F32_PLAIN_CHANNELS, f32_three_by_four, f32_one_by_four);
}
