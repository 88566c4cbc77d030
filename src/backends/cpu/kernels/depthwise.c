#include "backends/cpu/kernels/depthwise.h"

#define WICK_KERNEL_FILE "backends/cpu/kernels/depthwise.inc"
#include "kernels/simd/each_isa.h"

wick_f32_depthwise_fn *const wick_f32_depthwise[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_depthwise)};

bool wick_depthwise_has_groups(wick_isa isa, int64_t group_size, int64_t filter_width, int64_t step,
                               int64_t dilation) {
  static const int64_t lanes[WICK_ISA_COUNT] = {WICK_EACH_ISA(WICK_LANES)};
  return group_size == 1 ||
         (lanes[isa] % group_size == 0 && filter_width == 3 && step <= 2 && dilation == 1);
}
