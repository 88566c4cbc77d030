#include "kernels/vector/libm.h"

#include <float.h>
#include <string.h>

#define WICK_KERNEL_FILE "kernels/vector/libm.inc"
#include "kernels/simd/each_isa.h"

wick_libm_fn *const wick_libm[WICK_ISA_COUNT] = {
#if WICK_X86
    NULL, wick_libm_avx2, wick_libm_avx512
#elif WICK_ARM
    NULL, wick_libm_neon
#else
    NULL
#endif
};
