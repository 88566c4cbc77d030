#include "kernels/image/pixel_norm.h"

#define WICK_KERNEL_FILE "kernels/image/pixel_norm.inc"
#include "kernels/simd/each_isa.h"

wick_f32_pixel_norm_fn *const wick_f32_pixel_norm[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_pixel_norm)};
