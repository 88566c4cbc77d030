#include "backends/cpu/kernels/depthwise_square.h"

#define WICK_KERNEL_FILE "backends/cpu/kernels/depthwise_square.inc"
#include "kernels/simd/each_isa.h"

const wick_square_depthwise_kernel *const wick_f32_square_depthwise[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(&square_depthwise_kernel)};
