#include "kernels/micro/fixed_point.h"

WICK_MICRO void wick_epilogue_fixed(const void *constants, const wick_sums *sums) {
  const wick_epilogue_range range = *(const wick_epilogue_range *)constants;
  const wick_fixed_channel *channels = (const void *)((const wick_epilogue_range *)constants + 1);
  const wick_sums block = *sums;
  for (int32_t c = 0; c < block.channels; c++) {
    wick_fixed_channel channel = channels[block.first_channel + c];
    for (int32_t p = 0; p < block.pixels; p++) {
      int32_t sum = block.at[p * block.pixel_stride + c * block.channel_stride];
      block.output[p * block.output_stride + c] =
          fixed_requantize(fixed_add(sum, channel.bias), channel.factor, range);
    }
  }
}
