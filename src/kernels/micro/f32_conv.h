// A float convolution, around a tile that its kernel gives. For each group, the weights lie as
// [tile][depth][channel of the tile], and the biases as [tile][channel of the tile].
#ifndef WICK_KERNELS_MICRO_F32_CONV_H
#define WICK_KERNELS_MICRO_F32_CONV_H

#include <math.h>

#include "kernels/micro/f32_lanes.h"
#include "kernels/micro/patches.h"
#include "kernels/micro/tiles.h"

typedef struct f32_tile {
  const float *patches, *weights, *biases, *range;
  float *output;
  int32_t depth, output_stride;
  int32_t channels;  // that are left; the tile stores no more
} f32_tile;

typedef void f32_tile_fn(const f32_tile *tile);

// One running sum's error grows with its length, so a deep pixel goes in pieces. Each piece takes
// the sums so far as its biases.
enum { F32_LONGEST_SUM = 1024, F32_PIECE = 512, F32_WIDEST_TILE = 8 };

MICRO_INLINE void f32_deep_pixel(f32_tile tile, int32_t width, f32_tile_fn *one_pixel) {
  static const float unbounded[2] = {-INFINITY, INFINITY};
  float sums[F32_WIDEST_TILE] = {0};
  f32_tile piece = tile;
  piece.biases = piece.output = sums;
  piece.range = unbounded;
  for (int32_t left = tile.depth; left > 0; left -= F32_PIECE) {
    piece.depth = micro_min(left, F32_PIECE);
    one_pixel(&piece);
    piece.patches += piece.depth;
    piece.weights += (ptrdiff_t)piece.depth * width;
  }
  for (int32_t c = 0; c < micro_min(width, tile.channels); c += 4)
    f32_epilogue(tile.output + c, f32_load(sums + c), tile.biases + c, tile.range,
                 tile.channels - c);
}

MICRO_INLINE void f32_conv_run(const wick_micro_layer *layer, const wick_band *band, int32_t width,
                               f32_tile_fn *three_pixels, f32_tile_fn *one_pixel) {
  const wick_micro_window *window = &layer->window;
  const float *lying = (const void *)patch_in_place(window, band, sizeof(float));
  int32_t pixels = band->row_count * window->out_width;
  int32_t channels = window->out_channels / window->groups,
          padded = micro_round_up(channels, width);
  f32_tile tile = {.range = layer->constants,
                   .depth = (int32_t)micro_depth(window),
                   .output_stride = window->out_channels};
  for (ptrdiff_t group = 0; group < window->groups; group++) {
    patch_cursor cursor = patch_start(layer, band, sizeof(float));
    cursor.input += group * cursor.tap_bytes;
    for (ptrdiff_t p = 0, count = 0; p < pixels; p += count) {
      bool is_deep = tile.depth > F32_LONGEST_SUM;
      count = pixels - p >= F32_PIXELS && !is_deep ? F32_PIXELS : 1;
      if (!lying) patch_gather(&cursor, (int32_t)count, band->scratch);
      tile.patches = lying ? lying + p * tile.depth : band->scratch;
      for (int32_t c = 0; c < channels; c += width) {
        tile.weights = (const float *)layer->weights + (group * padded + c) * tile.depth;
        tile.biases = tile.range + 2 + group * padded + c;
        tile.output = (float *)band->output + p * window->out_channels + group * channels + c;
        tile.channels = channels - c;
        if (is_deep) f32_deep_pixel(tile, width, one_pixel);
        if (!is_deep) (count == 1 ? one_pixel : three_pixels)(&tile);
      }
    }
  }
}

#endif
