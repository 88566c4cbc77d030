#include "kernels/micro/fixed_point.h"
#include "kernels/q8/rounding.h"

MICRO_INLINE int32_t scaled_round(int32_t sum, const wick_scaled_channel *channel, int32_t min,
                                  int32_t max) {
  float x = (float)fixed_add(sum, channel->bias);
#if WICK_HAS_DSP && defined(__ARM_FP) && (__ARM_FP & 4)
  // No compiler flag can fuse these, and the conversion saturates.
  int32_t q;
  __asm__(
      "vmul.f32 %[x], %[x], %[scale]\n"
      "vadd.f32 %[x], %[x], %[bias]\n"
      "vcvtr.s32.f32 %[x], %[x]\n"
      "vmov %[q], %[x]"
      : [x] "+&t"(x), [q] "=r"(q)
      : [scale] "t"(channel->scale), [bias] "t"(channel->real_bias));
  return micro_clamp(q, min, max);
#else
  return wick_round_affine(x, channel->scale, channel->real_bias, (float)min, (float)max);
#endif
}

WICK_MICRO void wick_epilogue_scaled(const void *constants, const wick_sums *sums) {
  const wick_epilogue_range *range = constants;
  const wick_scaled_channel *channels = (const void *)(range + 1);
  const wick_sums block = *sums;
  int32_t zero = range->zero, min = range->min - zero, max = range->max - zero;
  for (int32_t c = 0; c < block.channels; c++) {
    const wick_scaled_channel channel = channels[block.first_channel + c];
    for (int32_t p = 0; p < block.pixels; p++) {
      int32_t sum = block.at[p * block.pixel_stride + c * block.channel_stride];
      block.output[p * block.output_stride + c] =
          (int8_t)(scaled_round(sum, &channel, min, max) + zero);
    }
  }
}
