#include "kernels/vector/elementwise.h"

#define WICK_KERNEL_FILE "kernels/vector/elementwise.inc"
#include "kernels/simd/each_isa.h"

wick_f32_activate_fn *const wick_f32_activate[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_activate)};
wick_f32_binary_fn *const wick_f32_binary[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_binary)};
