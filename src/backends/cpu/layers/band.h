// A band: the part of a convolution's input that one block of outputs reads, copied into a worker's
// cache. The copy casts it, activates it, pads it and gives it the kernel's layout, from any other.
#ifndef WICK_BACKENDS_CPU_LAYERS_BAND_H
#define WICK_BACKENDS_CPU_LAYERS_BAND_H

#include "ops/fused/layer.h"

// Along one axis a band holds `runs` runs of `length` positions. In the padded input the runs begin
// `run_distance` apart, and a run's positions lie `step` apart.
typedef struct wick_band_axis {
  int64_t runs, run_distance, length, step;
  int64_t run_stride, stride;  // in the band, in elements
} wick_band_axis;

// Either the channels of a pixel adjoin, and then its neighbours, or the pixels of a run do.
typedef struct wick_input_band {
  wick_band_axis axes[3];
  int64_t channels, channel_stride;
  int64_t size;      // in elements
  wick_dtype dtype;  // of a float layer's; quantized values stay as they are
} wick_input_band;

// Where a block of outputs begins, and the first input channel that it reads.
typedef struct wick_band_origin {
  int64_t image, channel, position[3];
} wick_band_origin;

// A run for each of the axis's taps, of what `outputs` positions read through it.
static inline wick_band_axis wick_band_tap_runs(const wick_axis *axis, int64_t outputs) {
  return (wick_band_axis){axis->kernel, axis->dilation, outputs, .step = axis->stride};
}

// Fills the band from the layer's input. What lies beyond the padding is zeros too. Elements that
// the strides skip must hold floats already, if the layer has an input activation.
void wick_band_fill(const wick_layer *layer, const wick_window *window, const wick_input_band *band,
                    const wick_band_origin *origin, void *to);

// An image's outputs, cut into blocks of whole lines or of a part of one line, in their order.
typedef struct wick_conv_blocks {
  int64_t lines, pixels;  // the most in a block
  int64_t down, across;   // blocks in a plane
  int64_t count;          // in all planes of all images
} wick_conv_blocks;

// Blocks have about `most_pixels`, or fewer down to `fewest_pixels` if that gives the workers equal
// shares. Each block is `shares` tasks.
wick_conv_blocks wick_conv_cut(const wick_call *call, const wick_window *window,
                               int64_t most_pixels, int64_t fewest_pixels, int64_t shares);

typedef struct wick_conv_block {
  wick_band_origin origin;
  int64_t lines, pixels;
  int64_t first;  // its first output pixel, counted over all images
} wick_conv_block;

// The most pixels across that such a cut gives a block of `lines`, for this window or a smaller
// one.
int64_t wick_conv_widest_block(const wick_window *window, int64_t most_pixels, int64_t lines);

wick_conv_block wick_conv_block_at(const wick_window *window, const wick_conv_blocks *blocks,
                                   int64_t index);

#endif
