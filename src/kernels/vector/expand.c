#include "kernels/vector/expand.h"

#define WICK_KERNEL_FILE "kernels/vector/expand.inc"
#include "kernels/simd/each_isa.h"

wick_expand_fn *const wick_expand[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_expand)};
