// One row times a matrix, six channels at a time, with no scratch.
#include "kernels/micro/tiles.h"

#if WICK_HAS_HELIUM
MICRO_ASSEMBLY void helium_multiply_row(MICRO_UNUSED const int8_t *x,
                                        MICRO_UNUSED const int8_t *weights,
                                        MICRO_UNUSED int32_t depth, MICRO_UNUSED int32_t *sums,
                                        MICRO_UNUSED int32_t sixes) {
  __asm__(
      "push {r4-r11, lr}\n"
      "ldr r9, [sp, #36]\n"
      "mov r7, r0\n"
      "mov r11, r2\n"
      "1: movs r0, #0\n movs r2, #0\n movs r4, #0\n movs r6, #0\n mov r8, r0\n mov r10, r0\n"
      "mov r5, r7\n"
      "dlstp.8 lr, r11\n"
      "2: vldrb.8 q0, [r5], #16\n"
      ".irp sum, r0, r2, r4, r6, r8, r10\n"
      "vldrb.8 q1, [r1], #16\n"
      "vmladava.s8 \\sum, q0, q1\n"
      ".endr\n"
      "letp lr, 2b\n"
      "stmia r3!, {r0, r2, r4, r6, r8, r10}\n"
      "subs r9, #1\n"
      "bne 1b\n"
      "pop {r4-r11, pc}");
}

WICK_MICRO void wick_s8_linear_helium(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  int32_t depth = layer->window.in_channels, channels = layer->window.out_channels;
  int32_t totals[HELIUM_LINEAR_CHANNELS];
  for (int32_t c = 0; c < channels; c += HELIUM_LINEAR_CHANNELS) {
    int32_t count = micro_min(channels - c, HELIUM_LINEAR_CHANNELS);
    const int8_t *weights = (const int8_t *)layer->weights + c * micro_round_up(depth, 16);
    helium_multiply_row(band->input, weights, depth, totals, (count + 5) / 6);
    wick_sums sums = {totals, (int8_t *)band->output + c, 1, count, c, 0, 1, 0};
    layer->epilogue(layer->constants, &sums);
  }
}
#endif
