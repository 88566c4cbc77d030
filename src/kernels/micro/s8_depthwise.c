#include "kernels/micro/plain_sums.h"

// `x` is a whole pixel, and `w` the block's part of one tap.
static void depthwise_add_tap(const wick_micro_layer *layer, const int8_t *x, const int8_t *w,
                              plain_block *block) {
  int32_t input_zero = layer->input_zero, weight_zero = layer->weight_zero;
  int32_t count = block->channels, c = 0;
  uint32_t *restrict sums = block->sums;
  if (layer->window.out_channels != layer->window.in_channels) {
    int32_t copies = layer->window.out_channels / layer->window.in_channels;
    for (; c < count; c++) {
      int32_t q = x[(block->first_channel + c) / copies] - input_zero;
      sums[c] += (uint32_t)(q * (w[c] - weight_zero));
    }
    return;
  }
  x += block->first_channel;
#if WICK_HAS_HELIUM
  for (; c + 4 <= count; c += 4) {
    int32x4_t products = vmulq_s32(vsubq_n_s32(vldrbq_s32(x + c), input_zero),
                                   vsubq_n_s32(vldrbq_s32(w + c), weight_zero));
    vstrwq_u32(sums + c, vaddq_u32(vldrwq_u32(sums + c), vreinterpretq_u32_s32(products)));
  }
#endif
  for (; c < count; c++)
    sums[c] += (uint32_t)((int16_t)(x[c] - input_zero) * (int16_t)(w[c] - weight_zero));
}

static void depthwise_add_sums(const wick_micro_layer *layer, const wick_band *band,
                               plain_block *block) {
  const wick_micro_window *window = &layer->window;
  const int8_t *weights = (const int8_t *)layer->weights + block->first_channel;
  for (int32_t ky = 0; ky < window->filter_height; ky++) {
    int32_t y = block->y * window->stride_y - window->pad_top + ky * window->dilation_y;
    for (int32_t kx = 0; micro_has_row(window, y) && kx < window->filter_width; kx++) {
      int32_t x = block->x * window->stride_x - window->pad_left + kx * window->dilation_x;
      if (x < 0 || x >= window->in_width) continue;
      ptrdiff_t tap = (ptrdiff_t)ky * window->filter_width + kx;
      depthwise_add_tap(layer, (const int8_t *)band->input + micro_offset(window, band, y, x),
                        weights + tap * window->out_channels, block);
    }
  }
}

WICK_MICRO void wick_s8_depthwise(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  plain_run(layer, band, layer->window.out_channels, depthwise_add_sums);
}
