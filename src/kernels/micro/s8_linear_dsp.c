// One row times a matrix, with no scratch. No other pixel shares the cost of widening a weight, so
// half of that is avoided: an int16 holds `low + 256 * high`, the weights of two channels, and goes
// into an SMLAD as it is. The low channel's sum, which is made too, is taken off at the end.
// `low` is unsigned, 128 above its weight, so that any pair fits.
#include "kernels/micro/dsp_pairs.h"
#include "kernels/micro/tiles.h"

#if WICK_HAS_DSP
// Adds to the sums of each four channels, and gives the weights that come next. r4 and r6 are the
// low channels' sums, and r5 and r7 the stacked ones. The stack holds `x` and the end of the sums.
MICRO_ASSEMBLY const void *dsp_add_row(MICRO_UNUSED const int8_t *x,
                                       MICRO_UNUSED const void *weights, MICRO_UNUSED int32_t depth,
                                       MICRO_UNUSED int32_t *sums, MICRO_UNUSED int32_t fours) {
#define DSP_ROW_STEP                                                    \
  "ldr lr, [r0], #4\n"                                                  \
  "ldmia r1!, {r8-r11}\n"                                               \
  "sxtb16 r12, lr\n sxtb16 lr, lr, ror #8\n"                            \
  "smlad r5, r8, r12, r5\n smlad r5, r9, lr, r5\n"                      \
  "smlad r7, r10, r12, r7\n smlad r7, r11, lr, r7\n"                    \
  "uxtb16 r8, r8\n uxtb16 r9, r9\n uxtb16 r10, r10\n uxtb16 r11, r11\n" \
  "smlad r4, r8, r12, r4\n smlad r4, r9, lr, r4\n"                      \
  "smlad r6, r10, r12, r6\n smlad r6, r11, lr, r6\n"
  // clang-format off
  __asm__(
      "push {r4-r11, lr}\n"
      "ldr r4, [sp, #36]\n"
      "add r4, r3, r4, lsl #4\n"
      "push {r0, r4}\n"
      "add r2, r0\n"
      "1: movs r4, #0\n movs r5, #0\n movs r6, #0\n movs r7, #0\n"
      "ldr r0, [sp]\n"
      "sub r8, r2, r0\n"
      "tst r8, #4\n"
      "bne 3f\n"
      "2:\n" DSP_ROW_STEP
      "3:\n" DSP_ROW_STEP
      "cmp r0, r2\n"
      "bne 2b\n"
      "ldm r3, {r8-r11}\n"
      "subs r5, r4\n subs r7, r6\n"
      "add r8, r4\n add r9, r9, r5, asr #8\n"
      "add r10, r6\n add r11, r11, r7, asr #8\n"
      "stmia r3!, {r8-r11}\n"
      "ldr r4, [sp, #4]\n"
      "cmp r3, r4\n"
      "bne 1b\n"
      "mov r0, r1\n"
      "add sp, #8\n"
      "pop {r4-r11, pc}");
  // clang-format on
}

WICK_MICRO void wick_s8_linear_dsp(const void *params, const wick_band *band) {
  const wick_micro_layer *layer = params;
  int32_t depth = layer->window.in_channels, channels = layer->window.out_channels;
  int32_t totals[DSP_LINEAR_CHANNELS];
  const void *weights = layer->weights;
  uint32_t surplus = 0;
  for (int32_t k = 0; k < depth; k += 4) {
    uint32_t four = dsp_load((const int8_t *)band->input + k);
    surplus = dsp_add_pair(surplus, dsp_even_bytes(four), 0x00800080);
    surplus = dsp_add_pair(surplus, dsp_odd_bytes(four), 0x00800080);
  }
  for (int32_t c = 0; c < channels; c += DSP_LINEAR_CHANNELS) {
    int32_t count = micro_min(channels - c, DSP_LINEAR_CHANNELS);
    // Volatile, or this becomes a call of memset.
    for (volatile int32_t *at = totals; at < totals + count; at += 4)
      at[0] = (int32_t)-surplus, at[1] = 0, at[2] = (int32_t)-surplus, at[3] = 0;
    for (int32_t k = 0; k < depth; k += DSP_LINEAR_DEPTH) {
      weights = dsp_add_row((const int8_t *)band->input + k, weights,
                            micro_min(depth - k, DSP_LINEAR_DEPTH), totals, (count + 3) >> 2);
    }
    wick_sums sums = {totals, (int8_t *)band->output + c, 1, count, c, 0, 1, 0};
    layer->epilogue(layer->constants, &sums);
  }
}
#endif
