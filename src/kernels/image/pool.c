#include "kernels/image/pool.h"

#define WICK_KERNEL_FILE "kernels/image/pool.inc"
#include "kernels/simd/each_isa.h"

wick_f32_pool_fn *const wick_f32_pool[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_pool)};
