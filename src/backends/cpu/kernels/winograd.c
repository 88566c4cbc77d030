#include "backends/cpu/kernels/winograd.h"

#include <float.h>
#include <string.h>

// The larger tile evaluates at 0, +-XA, +-XB and infinity. These two lose less to rounding than the
// usual 1 and 2, and their powers are exact in float. The smaller tile uses 0, +-1 and infinity.
// Clang's intrinsics have parameters named A and B, so no macro may be.
#define XA 0.625f
#define XB 1.5f

#define SMALLEST_SQUARE 0x1p-100f  // below which underflow may have hidden a value

#define WICK_KERNEL_FILE "backends/cpu/kernels/winograd.inc"
#include "kernels/simd/each_isa.h"

const wick_winograd_kernel *const wick_f32_winograd[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(&winograd_kernel)};

#define WICK_KERNEL_FILE "backends/cpu/kernels/winograd_1d.inc"
#include "kernels/simd/each_isa.h"

const wick_winograd_1d_kernel *const wick_f32_winograd_1d[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(&winograd_1d_kernel)};

#undef SMALLEST_SQUARE
#undef XA
#undef XB
