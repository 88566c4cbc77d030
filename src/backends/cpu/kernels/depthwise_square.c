#include "backends/cpu/kernels/depthwise_square.h"

// AVX-512's masks cost nothing, so there one copy of the code serves whole vectors and parts.
#define IS_WHOLE(lanes) (LANES < 16 && (lanes) == LANES)

#define WICK_KERNEL_FILE "backends/cpu/kernels/depthwise_square.inc"
#include "kernels/simd/each_isa.h"
#undef IS_WHOLE

const wick_square_depthwise_kernel *const wick_f32_square_depthwise[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(&square_depthwise_kernel)};
