#include "kernels/micro/quick_dsp.h"
#include "kernels/micro/tiles.h"

#if WICK_HAS_DSP
// r4 to r7 are a channel's sums, and r8 to r11 its entry. The bias's register is soon free again.
#define QUICK_PIXEL(sum, tie, address)                                                             \
  "smmlar r8, " sum ", r9, r10\n" tie(sum) "asr r8, r8, r11\n ssat r8, #8, r8\n strb r8, " address \
                                           "\n"
#define QUICK_TIE(sum) "add r8, r8, " sum ", asr #31\n"
#define QUICK_NO_TIE(sum)
// clang-format off
#define QUICK_FOUR_PIXELS(name, tie)                                                              \
  MICRO_ASSEMBLY void name(MICRO_UNUSED const wick_quick_channel *entries,                        \
                           MICRO_UNUSED const int32_t *sums, MICRO_UNUSED int8_t *output,         \
                           MICRO_UNUSED int32_t stride, MICRO_UNUSED int32_t channels) {          \
    __asm__("push {r4-r11, lr}\n"                                                                 \
            "ldr r12, [sp, #36]\n"                                                                \
            "add lr, r3, r3, lsl #1\n"                                                            \
            "1: ldmia r0!, {r8-r11}\n"                                                            \
            "ldmia r1!, {r4-r7}\n"                                                                \
            "lsl r8, r8, #1\n"                                                                    \
            "add r4, r8, r4, lsl #1\n add r5, r8, r5, lsl #1\n"                                   \
            "add r6, r8, r6, lsl #1\n add r7, r8, r7, lsl #1\n"                                   \
            QUICK_PIXEL("r5", tie, "[r2, r3]")                                                    \
            QUICK_PIXEL("r6", tie, "[r2, r3, lsl #1]")                                            \
            QUICK_PIXEL("r7", tie, "[r2, lr]")                                                    \
            QUICK_PIXEL("r4", tie, "[r2], #1")                                                    \
            "subs r12, #1\n"                                                                      \
            "bne 1b\n"                                                                            \
            "pop {r4-r11, pc}");                                                                  \
  }
// clang-format on
QUICK_FOUR_PIXELS(quick_four_signed, QUICK_TIE)
QUICK_FOUR_PIXELS(quick_four_positive, QUICK_NO_TIE)

static void quick_one_pixel(const wick_quick_channel *entry, const int32_t *sum, int32_t stride,
                            int8_t *output, int32_t channels) {
  for (const int8_t *end = output + channels; output != end; entry++, sum += stride) {
    int32_t biased = fixed_add(*sum, entry->bias);
    *output++ = quick_dsp_requantize(biased, entry->multiplier, entry->addend, entry->shift);
  }
}

WICK_MICRO void wick_epilogue_quick_dsp(const void *constants, const wick_sums *sums) {
  const wick_epilogue_range *range = constants;
  const wick_quick_channel *entries = (const wick_quick_channel *)(range + 1) + sums->first_channel;
  if (sums->pixels == DSP_PIXELS) {
    (quick_drops_negatives(range) ? quick_four_positive : quick_four_signed)(
        entries, sums->at, sums->output, sums->output_stride, sums->channels);
  } else {
    for (int32_t p = 0; p < sums->pixels; p++) {
      quick_one_pixel(entries, sums->at + p, sums->channel_stride,
                      sums->output + p * sums->output_stride, sums->channels);
    }
  }
  for (int32_t p = 0; quick_is_narrow(range) && p < sums->pixels; p++)
    quick_narrow(range, sums->output + p * sums->output_stride, sums->channels);
}
#endif
