#include "backends/cpu/kernels/planar.h"

// A deep sum is made in pieces, so that its rounding errors grow no faster than a GEMM's.
enum { PLANAR_PIECE = 768 };

#define WICK_KERNEL_FILE "backends/cpu/kernels/planar.inc"
#include "kernels/simd/each_isa.h"

const wick_planar_kernel *const wick_f32_planar[WICK_ISA_COUNT] = {WICK_EACH_ISA(&planar_kernel)};
