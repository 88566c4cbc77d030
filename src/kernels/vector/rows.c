#include "kernels/vector/rows.h"

#define WICK_KERNEL_FILE "kernels/vector/rows.inc"
#include "kernels/simd/each_isa.h"

wick_f32_softmax_fn *const wick_f32_softmax[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_softmax)};
wick_f32_layer_norm_fn *const wick_f32_layer_norm[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_layer_norm)};
wick_f32_rotate_fn *const wick_f32_rotate[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_rotate)};
wick_f32_softmax_fn *const wick_f32_log_softmax[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_log_softmax)};
wick_f32_rotate_fn *const wick_f32_rotate_pairs[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_rotate_pairs)};
