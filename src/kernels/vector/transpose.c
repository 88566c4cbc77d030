#include "kernels/vector/transpose.h"

#include <string.h>

#define WICK_KERNEL_FILE "kernels/vector/transpose.inc"
#include "kernels/simd/each_isa.h"

wick_f32_transpose_fn *const wick_f32_transpose[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_transpose)};
wick_narrow_transpose_fn *const wick_narrow_transpose[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_narrow_transpose)};
wick_reverse_fn *const wick_reverse[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_reverse)};
