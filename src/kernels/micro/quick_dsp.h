// The rule of wick_quick_channel and a clamp to int8 in five instructions. SMMLAR rounds the upper
// word of a product, so it gives fixed_product() of half its first factor.
#ifndef WICK_KERNELS_MICRO_QUICK_DSP_H
#define WICK_KERNELS_MICRO_QUICK_DSP_H

#include "kernels/micro/fixed_point.h"

#if WICK_HAS_DSP
// `sum` has its bias.
MICRO_INLINE int8_t quick_dsp_requantize(int32_t sum, int32_t multiplier, int32_t addend,
                                         int32_t shift) {
  int32_t q;
  __asm__(
      "smmlar %[q], %[twice], %[multiplier], %[addend]\n"
      "add %[q], %[q], %[twice], asr #31\n"
      "asr %[q], %[q], %[shift]\n"
      "ssat %[q], #8, %[q]"
      : [q] "=&r"(q)
      : [twice] "r"((uint32_t)sum * 2), [multiplier] "r"(multiplier), [addend] "r"(addend),
        [shift] "r"(shift));
  return (int8_t)q;
}
#endif

#endif
