// A convolution as a product of patches and weights, in tiles of four pixels and two channels.
// The patches are widened to int16 once for all channels. A word of weights holds two steps of both
// channels, so that one load and two extensions feed eight SMLADs.
#include "kernels/micro/dsp_pairs.h"
#include "kernels/micro/patches.h"
#include "kernels/micro/tiles.h"

#if WICK_HAS_DSP
// To [quad][the bytes 0 and 2, or 1 and 3][pixel]. Patches are `stride` apart.
MICRO_ASSEMBLY void dsp_widen_four(MICRO_UNUSED const int8_t *patches, MICRO_UNUSED int32_t stride,
                                   MICRO_UNUSED int32_t quads, MICRO_UNUSED uint32_t *wide) {
  __asm__(
      "push {r4-r11, lr}\n"
      "add lr, r1, r1, lsl #1\n"
      "1: ldr r9, [r0, r1]\n"
      "ldr r10, [r0, r1, lsl #1]\n"
      "ldr r11, [r0, lr]\n"
      "ldr r8, [r0], #4\n"
      "sxtb16 r4, r8\n sxtb16 r5, r9\n sxtb16 r6, r10\n sxtb16 r7, r11\n"
      "sxtb16 r8, r8, ror #8\n sxtb16 r9, r9, ror #8\n"
      "sxtb16 r10, r10, ror #8\n sxtb16 r11, r11, ror #8\n"
      "stmia r3!, {r4-r11}\n"
      "subs r2, #1\n"
      "bne 1b\n"
      "pop {r4-r11, pc}");
}

// r4 to r7 are the first channel's sums and r8 to r11 the second's. The loop has eight steps of 48
// bytes, and is entered where a whole number of rounds is left. The stack holds `wide`, its end,
// the entry, `sums` and their end.
MICRO_ASSEMBLY void dsp_multiply_four(MICRO_UNUSED const uint32_t *wide,
                                      MICRO_UNUSED const uint32_t *weights,
                                      MICRO_UNUSED int32_t steps, MICRO_UNUSED int32_t *sums,
                                      MICRO_UNUSED int32_t pairs) {
  __asm__(
      "push {r4-r11, lr}\n"
      "ldr r8, [sp, #36]\n"
      "mov r4, r0\n"
      "add r5, r0, r2, lsl #4\n"
      "rsb r2, r2, #0\n"
      "and r2, r2, #7\n"
      "add r2, r2, r2, lsl #1\n"
      "adr.w r6, 2f\n"
      "add r6, r6, r2, lsl #4\n"
      "orr r6, r6, #1\n"
      "mov r7, r3\n"
      "add r8, r3, r8, lsl #5\n"
      "push {r4-r8}\n"
      "1: movs r4, #0\n movs r5, #0\n movs r6, #0\n movs r7, #0\n"
      "mov r8, r4\n mov r9, r4\n mov r10, r4\n mov r11, r4\n"
      "ldr r0, [sp]\n"
      "ldr pc, [sp, #8]\n"
      ".p2align 2\n"
      "2: .rept 8\n"
      "ldr.w r12, [r1], #4\n"
      "ldmia.n r0!, {r2, r3}\n"
      "sxtb16 lr, r12, ror #8\n"
      "sxtb16 r12, r12\n"
      "smlad r4, r2, r12, r4\n smlad r5, r3, r12, r5\n"
      "smlad r8, r2, lr, r8\n smlad r9, r3, lr, r9\n"
      "ldmia.n r0!, {r2, r3}\n"
      "smlad r6, r2, r12, r6\n smlad r7, r3, r12, r7\n"
      "smlad r10, r2, lr, r10\n smlad r11, r3, lr, r11\n"
      ".endr\n"
      "ldr r2, [sp, #4]\n"
      "cmp r0, r2\n"
      "bne 2b\n"
      "ldrd r2, r3, [sp, #12]\n"
      "stmia r2!, {r4-r11}\n"
      "str r2, [sp, #12]\n"
      "cmp r2, r3\n"
      "bne 1b\n"
      "add sp, #20\n"
      "pop {r4-r11, pc}");
}

// For a last pixel that is alone.
static void dsp_multiply_one(const uint32_t *wide, const uint32_t *weights, int32_t steps,
                             int32_t *sums, int32_t pairs) {
  for (; pairs > 0; pairs--, sums += 2 * DSP_PIXELS) {
    uint32_t first = 0, second = 0;
    const uint32_t *x = wide, *end = weights + steps;
    do {
      first = dsp_add_pair(first, x[0], dsp_even_bytes(weights[0]));
      second = dsp_add_pair(second, x[0], dsp_odd_bytes(weights[0]));
      first = dsp_add_pair(first, x[DSP_PIXELS], dsp_even_bytes(weights[1]));
      second = dsp_add_pair(second, x[DSP_PIXELS], dsp_odd_bytes(weights[1]));
      x += 2 * DSP_PIXELS;
      weights += 2;
    } while (weights != end);
    sums[0] = (int32_t)first;
    sums[DSP_PIXELS] = (int32_t)second;
  }
}

WICK_MICRO void wick_s8_conv_dsp(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  const wick_micro_window *window = &layer->window;
  int32_t depth = (int32_t)micro_depth(window), quads = (depth + 3) / 4;
  int32_t channels = window->out_channels;
  int32_t *totals = band->scratch;
  uint32_t *wide = (uint32_t *)totals + DSP_PIXELS * DSP_CONV_CHANNELS;
  int8_t *gathered = (int8_t *)(wide + 2 * DSP_PIXELS * quads), *output = band->output;
  const int8_t *lying = patch_in_place(window, band, 1);
  patch_cursor cursor = patch_start(layer, band, 1);
  wick_sums sums = {totals, output, 0, 0, 0, 1, DSP_PIXELS, channels};
  for (int32_t left = band->row_count * window->out_width; left > 0; left -= DSP_PIXELS) {
    // Widening reads four whole patches of whole words. What lies past them meets weights of 0.
    const int8_t *patches = gathered;
    sums.pixels = micro_min(left, DSP_PIXELS);
    if (!lying) {
      patch_gather(&cursor, sums.pixels, gathered);
    } else {
      if (left >= DSP_PIXELS && depth % 4 == 0) patches = lying;
      if (patches != lying) patch_copy(gathered, lying, sums.pixels * depth);
      lying += sums.pixels * depth;
    }
    dsp_widen_four(patches, depth, quads, wide);
    for (int32_t c = 0; c < channels; c += DSP_CONV_CHANNELS) {
      sums.output = output + c;
      sums.first_channel = c;
      sums.channels = micro_min(channels - c, DSP_CONV_CHANNELS);
      (left == 1 ? dsp_multiply_one : dsp_multiply_four)(
          wide, (const uint32_t *)layer->weights + c * quads, 2 * quads, totals,
          (sums.channels + 1) >> 1);
      layer->epilogue(layer->constants, &sums);
    }
    output += sums.pixels * channels;
  }
}
#endif
