#include "backends/cpu/kernels/winograd.h"

#include <float.h>

// The larger tile evaluates at 0, +-A, +-B and infinity. These two lose less to rounding than the
// usual 1 and 2, and their powers are exact in float. The smaller tile uses 0, +-1 and infinity.
#define A 0.625f
#define B 1.5f

#define WICK_KERNEL_FILE "backends/cpu/kernels/winograd.inc"
#include "kernels/simd/each_isa.h"

const wick_winograd_kernel *const wick_f32_winograd[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(&winograd_kernel)};

#undef A
#undef B
