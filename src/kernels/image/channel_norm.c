#include "kernels/image/channel_norm.h"

#define WICK_KERNEL_FILE "kernels/image/channel_norm.inc"
#include "kernels/simd/each_isa.h"

wick_f32_column_moments_fn *const wick_f32_column_moments[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_column_moments)};
wick_f32_column_scale_fn *const wick_f32_column_scale[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_column_scale)};
