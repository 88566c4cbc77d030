// The loops of the layers that read unpacked weights: one pixel and a few channels at a time.
#ifndef WICK_KERNELS_MICRO_PLAIN_SUMS_H
#define WICK_KERNELS_MICRO_PLAIN_SUMS_H

#include "kernels/micro/dsp_pairs.h"
#include "kernels/micro/layers.h"

enum { PLAIN_CHANNELS = 32 };

// One pixel's sums. They are unsigned so that they may wrap.
typedef struct plain_block {
  uint32_t sums[PLAIN_CHANNELS];
  int32_t y, x, first_channel, channels;
} plain_block;

typedef void plain_sum_fn(const wick_micro_layer *layer, const wick_band *band, plain_block *block);

// No block crosses a multiple of `group_channels`.
MICRO_INLINE void plain_run(const wick_micro_layer *layer, const wick_band *band,
                            int32_t group_channels, plain_sum_fn *add_sums) {
  plain_block block;
  wick_sums sums = {
      .at = (const int32_t *)block.sums, .output = band->output, .pixels = 1, .channel_stride = 1};
  for (block.y = band->first_row; block.y - band->first_row < band->row_count; block.y++) {
    for (block.x = 0; block.x < layer->window.out_width; block.x++) {
      for (int32_t c = 0; c < layer->window.out_channels; c += block.channels) {
        sums.first_channel = block.first_channel = c;
        sums.channels = block.channels =
            micro_min(PLAIN_CHANNELS, group_channels - c % group_channels);
        for (int32_t i = 0; i < block.channels; i++) block.sums[i] = 0;
        add_sums(layer, band, &block);
        layer->epilogue(layer->constants, &sums);
        sums.output += block.channels;
      }
    }
  }
}

// Adds `count` inputs times as many weights to each sum. Channels' weights are `stride` apart.
static inline void plain_add_dots(const wick_micro_layer *layer, const int8_t *x, const int8_t *w,
                                  ptrdiff_t stride, ptrdiff_t count, plain_block *block) {
  int32_t zero = layer->input_zero, c = 0;
  if (layer->weight_zero) {
    uint32_t shared = 0;
    for (ptrdiff_t k = 0; k < count; k++) shared += (uint32_t)((x[k] - zero) * layer->weight_zero);
    for (int32_t i = 0; i < block->channels; i++) block->sums[i] -= shared;
  }
#if WICK_HAS_HELIUM
  for (; c < block->channels; c++, w += stride) {
    int32_t dot = 0, total = 0;
    for (ptrdiff_t k = 0; k < count; k += 16) {
      mve_pred16_t lanes = vctp8q((uint32_t)(count - k));
      int8x16_t weights = vldrbq_z_s8(w + k, lanes);
      dot = vmladavaq_s8(dot, weights, vldrbq_z_s8(x + k, lanes));
      total = vaddvaq_s8(total, weights);
    }
    block->sums[c] += (uint32_t)dot - (uint32_t)total * (uint32_t)zero;
  }
#else
  for (; c + 2 <= block->channels; c += 2, w += 2 * stride) {
    uint32_t first = 0, second = 0;
    ptrdiff_t k = 0;
#if WICK_HAS_DSP
    for (uint32_t offsets = (uint16_t)-zero * 0x10001u; k + 4 <= count; k += 4) {
      uint32_t word = dsp_load(x + k), a = dsp_load(w + k), b = dsp_load(w + stride + k);
      uint32_t even = dsp_add_even_bytes(offsets, word), odd = dsp_add_odd_bytes(offsets, word);
      first = dsp_add_pair(dsp_add_pair(first, even, dsp_even_bytes(a)), odd, dsp_odd_bytes(a));
      second = dsp_add_pair(dsp_add_pair(second, even, dsp_even_bytes(b)), odd, dsp_odd_bytes(b));
    }
#endif
    for (; k < count; k++) {
      int16_t q = (int16_t)(x[k] - zero);
      first += (uint32_t)(q * w[k]);
      second += (uint32_t)(q * w[stride + k]);
    }
    block->sums[c] += first;
    block->sums[c + 1] += second;
  }
  for (ptrdiff_t k = 0; c < block->channels && k < count; k++)
    block->sums[c] += (uint32_t)((x[k] - zero) * w[k]);
#endif
}

#endif
