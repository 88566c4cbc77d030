#include "backends/cpu/kernels/depthwise_int8.h"

#include "kernels/q8/rounding.h"

#define WICK_KERNEL_FILE "backends/cpu/kernels/depthwise_int8.inc"
#include "kernels/simd/each_dot.h"

const wick_int8_depthwise_kernel *const wick_int8_depthwise_kernels[WICK_DOT_COUNT] = {
    WICK_EACH_DOT(&int8_depthwise_kernel)};
