// A convolution as a product of patches and weights, in tiles of three pixels and two channels.
// VMLADAV adds 16 products to an even-numbered core register, of which a loop can spare six.
#include "kernels/micro/patches.h"
#include "kernels/micro/tiles.h"

#if WICK_HAS_HELIUM
typedef struct helium_product {
  const int8_t *patches;
  int32_t *sums;
  int32_t triples;  // these three advance
  int32_t depth;
  const int8_t *weights;
  int32_t later_steps, pairs;
} helium_product;

// The sums are r0 and r2, r4 and r6, and r8 and r10. q3 to q5 keep each patch's first vector, and
// r1, r3 and r5 point to the rest. What lies past a patch meets weights of 0.
MICRO_ASSEMBLY void helium_multiply(MICRO_UNUSED helium_product *product) {
  __asm__(
      "push {r0, r4-r11, lr}\n"
      "vpush {d8-d11}\n"
      "1: ldm r0, {r1, r2, r4, r6, r7, r11, r12}\n"
      "mov r9, r2\n"
      "add r3, r1, r6\n"
      "add r5, r3, r6\n"
      "add r6, r5\n"
      "add r8, r2, #384\n"
      "sub r10, r4, #1\n"
      "stm r0, {r6, r8, r10}\n"
      "vldrb.8 q3, [r1], #16\n vldrb.8 q4, [r3], #16\n vldrb.8 q5, [r5], #16\n"
      "2: vldrb.8 q0, [r7], #16\n"
      "vmladav.s8 r0, q0, q3\n"
      "vldrb.8 q1, [r7], #16\n"
      "vmladav.s8 r4, q0, q4\n vmladav.s8 r8, q0, q5\n"
      "vmladav.s8 r2, q1, q3\n vmladav.s8 r6, q1, q4\n vmladav.s8 r10, q1, q5\n"
      "wls lr, r11, 4f\n"
      "3: vldrb.8 q0, [r7], #16\n"
      "vldrb.8 q2, [r1], #16\n"
      "vmladava.s8 r0, q0, q2\n"
      "vldrb.8 q1, [r7], #16\n"
      "vmladava.s8 r2, q1, q2\n"
      "vldrb.8 q2, [r3], #16\n"
      "vmladava.s8 r4, q0, q2\n vmladava.s8 r6, q1, q2\n"
      "vldrb.8 q2, [r5], #16\n"
      "vmladava.s8 r8, q0, q2\n vmladava.s8 r10, q1, q2\n"
      "le lr, 3b\n"
      "sub r1, r1, r11, lsl #4\n sub r3, r3, r11, lsl #4\n sub r5, r5, r11, lsl #4\n"
      "4: strd r4, r6, [r9, #128]\n strd r8, r10, [r9, #256]\n strd r0, r2, [r9], #8\n"
      "subs r12, #1\n"
      "bne 2b\n"
      "ldr r0, [sp, #32]\n"
      "ldr r1, [r0, #8]\n"
      "cmp r1, #0\n"
      "bne 1b\n"
      "vpop {d8-d11}\n"
      "pop {r0, r4-r11, pc}");
}

WICK_MICRO void wick_s8_conv_helium(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  const wick_micro_window *window = &layer->window;
  int32_t depth = (int32_t)micro_depth(window), steps = (depth + 15) / 16;
  int32_t channels = window->out_channels, batch = helium_conv_pixels(depth);
  int32_t *totals = band->scratch;
  int8_t *patches = (int8_t *)(totals + batch * HELIUM_CHANNELS), *output = band->output;
  // Even these are copied: the output may overwrite them, and a tile reads past them.
  const int8_t *lying = patch_in_place(window, band, 1);
  patch_cursor cursor = patch_start(layer, band, 1);
  wick_sums sums = {totals, output, 0, 0, 0, HELIUM_CHANNELS, 1, channels};
  for (int32_t left = band->row_count * window->out_width; left > 0; left -= batch) {
    sums.pixels = micro_min(left, batch);
    if (lying) {
      patch_copy(patches, lying, sums.pixels * depth);
      lying += sums.pixels * depth;
    } else {
      patch_gather(&cursor, sums.pixels, patches);
    }
    for (int32_t c = 0; c < channels; c += HELIUM_CHANNELS) {
      sums.output = output + c;
      sums.first_channel = c;
      sums.channels = micro_min(channels - c, HELIUM_CHANNELS);
      helium_product product = {.patches = patches,
                                .sums = totals,
                                .triples = (sums.pixels + 2) / 3,
                                .depth = depth,
                                .weights = (const int8_t *)layer->weights + c * steps * 16,
                                .later_steps = steps - 1,
                                .pairs = (sums.channels + 1) >> 1};
      helium_multiply(&product);
      layer->epilogue(layer->constants, &sums);
    }
    output += sums.pixels * channels;
  }
}
#endif
