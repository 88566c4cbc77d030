#include "kernels/vector/rows.h"

#define WICK_KERNEL_FILE "kernels/vector/rows.inc"
#include "kernels/simd/each_isa.h"

wick_f32_softmax_fn *const wick_f32_softmax[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_softmax)};
wick_f32_softmax_columns_fn *const wick_f32_softmax_columns[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_softmax_columns)};
wick_f32_count_below_fn *const wick_f32_count_below[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_count_below)};
wick_f32_add_rows_fn *const wick_f32_add_rows[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_add_rows)};
wick_f32_add_distances_fn *const wick_f32_add_distances[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_add_distances)};
wick_f32_layer_norm_fn *const wick_f32_layer_norm[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_layer_norm)};
wick_f32_rotate_fn *const wick_f32_rotate[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_rotate)};
wick_f32_softmax_fn *const wick_f32_log_softmax[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_log_softmax)};
wick_f32_rotate_fn *const wick_f32_rotate_pairs[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_rotate_pairs)};
