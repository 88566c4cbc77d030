#include "backends/cpu/kernels/overlap_add.h"

#define WICK_KERNEL_FILE "backends/cpu/kernels/overlap_add.inc"
#include "kernels/simd/each_isa.h"

wick_overlap_add_fn *const wick_overlap_add_rows[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(overlap_add_rows)};
