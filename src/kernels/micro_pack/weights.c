// The layouts of int8 weights. Each kernel's file says why its own is as it is.
#include "kernels/micro/tiles.h"
#include "kernels/micro_pack/pack.h"

static void put_weight(const wick_micro_layer_source *layer, int32_t channel, int32_t k, int bytes,
                       wick_packed_bytes *to) {
  wick_put_int(to, wick_int8_weight(layer, channel, k), bytes);
}

// [tile][depth / run][channel of the tile][run]
static void put_tiles(const wick_micro_layer_source *layer, int32_t tile, int32_t run,
                      wick_packed_bytes *to) {
  for (int32_t c = 0; c < layer->channels; c += tile) {
    for (int32_t k = 0; k < layer->depth; k += run) {
      for (int32_t i = 0; i < tile * run; i++) put_weight(layer, c + i / run, k + i % run, 1, to);
    }
  }
}

void wick_pack_s8_conv(const wick_micro_layer_source *layer, wick_packed_bytes *to) {
  put_tiles(layer, 1, 1, to);
}

void wick_pack_s8_depthwise(const wick_micro_layer_source *layer, wick_packed_bytes *to) {
  put_tiles(layer, layer->channels, 1, to);
}

void wick_pack_s8_conv_helium(const wick_micro_layer_source *layer, wick_packed_bytes *to) {
  put_tiles(layer, 2, 16, to);
}

void wick_pack_s8_linear_helium(const wick_micro_layer_source *layer, wick_packed_bytes *to) {
  put_tiles(layer, 6, 16, to);
}

// [channel][4 columns][4 rows], for an even number of channels.
void wick_pack_s8_depthwise_helium(const wick_micro_layer_source *layer, wick_packed_bytes *to) {
  int32_t width = layer->window.filter_width;
  for (int32_t c = 0; c < micro_round_up(layer->channels, 2); c++) {
    for (int32_t i = 0; i < 16; i++)
      put_weight(layer, c, i / 4 < width ? i % 4 * width + i / 4 : layer->depth, 1, to);
  }
}

// [pair of channels][depth / 4][the weights 0, 2, 1, 3][channel of the pair]
void wick_pack_s8_conv_dsp(const wick_micro_layer_source *layer, wick_packed_bytes *to) {
  static const int order[] = {0, 2, 1, 3};
  for (int32_t c = 0; c < layer->channels; c += 2) {
    for (int32_t k = 0; k < layer->depth; k += 4) {
      for (int32_t i = 0; i < 8; i++) put_weight(layer, c + i % 2, k + order[i / 2], 1, to);
    }
  }
}

// As int16, for each four channels: the first tap, and then [pair of taps][channel][tap].
void wick_pack_s8_depthwise_dsp(const wick_micro_layer_source *layer, wick_packed_bytes *to) {
  for (int32_t c = 0; c < layer->channels; c += 4) {
    for (int32_t i = 0; i < 4; i++) put_weight(layer, c + i, 0, 2, to);
    for (int32_t tap = 1; tap < dsp_depthwise_taps(&layer->window); tap += 2) {
      for (int32_t i = 0; i < 8; i++) put_weight(layer, c + i / 2, tap + i % 2, 2, to);
    }
  }
}

// Four channels over a part of the depth, as [depth / 4][pair][the weights 0, 2, 1, 3], where an
// int16 has 128 more than a pair's first weight as its low byte, and the second as its high one.
static void put_stacked(const wick_micro_layer_source *layer, int32_t c, int32_t first_k,
                        wick_packed_bytes *to) {
  static const int order[] = {0, 2, 1, 3};
  for (int32_t k = first_k; k < micro_min(first_k + DSP_LINEAR_DEPTH, layer->depth); k += 4) {
    for (int32_t i = 0; i < 8; i++) {
      int32_t low = c + i / 4 * 2, at = k + order[i % 4];
      wick_put_int(to, wick_int8_weight(layer, low, at) + 128, 1);
      wick_put_int(to, wick_int8_weight(layer, low + 1, at), 1);
    }
  }
}

// [block of channels][part of the depth][four channels]
void wick_pack_s8_linear_dsp(const wick_micro_layer_source *layer, wick_packed_bytes *to) {
  for (int32_t block = 0; block < layer->channels; block += DSP_LINEAR_CHANNELS) {
    int32_t end = micro_min(block + DSP_LINEAR_CHANNELS, layer->channels);
    for (int32_t k = 0; k < layer->depth; k += DSP_LINEAR_DEPTH) {
      for (int32_t c = block; c < end; c += 4) put_stacked(layer, c, k, to);
    }
  }
}
