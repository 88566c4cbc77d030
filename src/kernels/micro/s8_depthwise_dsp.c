// A depthwise filter of any shape, on four channels of one pixel at a time. The bytes of two taps
// are regrouped by channel, for one SMLAD each. A list gives the taps as offsets from the window's
// corner, so all pixels away from the edges share one, and a tap in the padding leads to a pixel of
// zero points.
#include "kernels/micro/patches.h"
#include "kernels/micro/tiles.h"

#if WICK_HAS_DSP
typedef struct dsp_filter {
  const uintptr_t *taps, *taps_end;
  int32_t *sums;
  uintptr_t end;  // the corner plus the channels
} dsp_filter;

// r4 to r7 are the sums. The stack holds a copy of `filter`.
MICRO_ASSEMBLY void dsp_filter_pixel(MICRO_UNUSED uintptr_t corner,
                                     MICRO_UNUSED const dsp_filter *filter,
                                     MICRO_UNUSED const void *weights) {
  __asm__(
      "push {r4-r11, lr}\n"
      "ldm r1, {r4-r7}\n"
      "push {r4-r7}\n"
      "1: ldr r1, [sp]\n"
      "ldr r3, [r1], #4\n"
      "ldr r3, [r0, r3]\n"
      "ldmia r2!, {r8, r9}\n"
      "sxtb16 r12, r3, ror #8\n sxtb16 r3, r3\n"
      "smulbb r4, r3, r8\n smulbt r5, r12, r8\n smultb r6, r3, r9\n smultt r7, r12, r9\n"
      "2: .rept 4\n"
      "ldmia r1!, {r3, r12}\n"
      "ldr r3, [r0, r3]\n"
      "ldr r12, [r0, r12]\n"
      "ldmia r2!, {r8-r11}\n"
      "pkhbt lr, r3, r12, lsl #16\n"
      "pkhtb r12, r12, r3, asr #16\n"
      "sxtb16 r3, lr\n smlad r4, r3, r8, r4\n"
      "sxtb16 r3, lr, ror #8\n smlad r5, r3, r9, r5\n"
      "sxtb16 r3, r12\n smlad r6, r3, r10, r6\n"
      "sxtb16 r3, r12, ror #8\n smlad r7, r3, r11, r7\n"
      ".endr\n"
      "ldr r3, [sp, #4]\n"
      "cmp r1, r3\n"
      "bne 2b\n"
      "ldrd r1, r3, [sp, #8]\n"
      "str r5, [r1, #16]\n str r6, [r1, #32]\n str r7, [r1, #48]\n str r4, [r1], #64\n"
      "str r1, [sp, #8]\n"
      "adds r0, #4\n"
      "cmp r0, r3\n"
      "bne 1b\n"
      "add sp, #16\n"
      "pop {r4-r11, pc}");
}

// Copies the list of taps, with `padding` for those outside the input.
static void dsp_clip_taps(const wick_micro_window *window, int32_t top, int32_t left,
                          uintptr_t padding, const uintptr_t *inner, int32_t count,
                          uintptr_t *clipped) {
  const uintptr_t *end = inner + count;
  uint32_t height = window->in_height, width = window->in_width;
  int32_t columns = window->filter_width, step = window->dilation_x;
  for (int32_t ky = window->filter_height, y = top; ky > 0; ky--, y += window->dilation_y) {
    uint32_t limit = (uint32_t)y < height ? width : 0;
    for (int32_t kx = columns, x = left; kx > 0; kx--, x += step, inner++)
      *clipped++ = (uint32_t)x < limit ? *inner : padding;
  }
  for (; inner != end; inner++) *clipped++ = padding;
}

WICK_MICRO void wick_s8_depthwise_dsp(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  const wick_micro_window *window = &layer->window;
  int32_t channels = window->in_channels, block = micro_min(channels, DSP_DEPTHWISE_CHANNELS);
  int32_t taps = dsp_depthwise_taps(window), tap = 0;
  int32_t *totals = band->scratch;
  uintptr_t *inner = (uintptr_t *)(totals + DSP_PIXELS * block), *clipped = inner + taps;
  int8_t *padding = (int8_t *)(clipped + taps);
  patch_fill(padding, layer->input_zero, block);
  for (int32_t ky = 0; ky < window->filter_height; ky++) {
    int32_t line = ky * window->dilation_y * window->in_width;
    for (int32_t kx = 0; kx < window->filter_width; kx++)
      inner[tap++] = (uintptr_t)(line + kx * window->dilation_x) * (uintptr_t)channels;
  }
  for (; tap < taps; tap++) ((volatile uintptr_t *)inner)[tap] = 0;  // no call of memset
  int32_t last_top = window->in_height - 1 - (window->filter_height - 1) * window->dilation_y;
  int32_t last_left = window->in_width - 1 - (window->filter_width - 1) * window->dilation_x;
  int32_t pixel_step = window->stride_x * channels;
  for (int32_t c = 0; c < channels; c += block) {
    const int16_t *weights = (const int16_t *)layer->weights + c * taps;
    wick_sums sums = {
        totals,  (int8_t *)band->output + c, 0, micro_min(channels - c, block), c, 1, DSP_PIXELS,
        channels};
    for (int32_t y = band->first_row; y < band->first_row + band->row_count; y++) {
      int32_t top = y * window->stride_y - window->pad_top, left = -window->pad_left;
      uintptr_t corner =
          (uintptr_t)band->input + (uintptr_t)(micro_offset(window, band, top, left) + c);
      uint32_t inner_lefts =
          top >= 0 && top <= last_top ? (uint32_t)micro_max(last_left + 1, 0) : 0;
      for (int32_t x = window->out_width; x > 0; x--) {
        const uintptr_t *list = (uint32_t)left < inner_lefts ? inner : clipped;
        if (list == clipped)
          dsp_clip_taps(window, top, left, (uintptr_t)padding - corner, inner, taps, clipped);
        dsp_filter filter = {list, list + taps, totals + sums.pixels,
                             corner + (uintptr_t)sums.channels};
        dsp_filter_pixel(corner, &filter, weights);
        left += window->stride_x;
        corner += (uintptr_t)pixel_step;
        if (++sums.pixels < DSP_PIXELS) continue;
        layer->epilogue(layer->constants, &sums);
        sums.output += DSP_PIXELS * channels;
        sums.pixels = 0;
      }
    }
    if (sums.pixels) layer->epilogue(layer->constants, &sums);
  }
}
#endif
