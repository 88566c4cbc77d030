#include "kernels/image/resize.h"

#define WICK_KERNEL_FILE "kernels/image/resize.inc"
#include "kernels/simd/each_isa.h"

wick_f32_resample_fn *const wick_f32_resample[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_resample)};
wick_f32_blend_fn *const wick_f32_blend[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_blend)};
