#include "kernels/gemm/slim.h"

#include <string.h>

#define WICK_KERNEL_FILE "kernels/gemm/slim.inc"
#include "kernels/simd/each_isa.h"

const wick_slim_kernel *const wick_f32_slim_gemm[WICK_ISA_COUNT] = {WICK_EACH_ISA(&slim_kernel)};
