#include "kernels/attention/delta_rule.h"

enum { STRIP_VECTORS = 4 };

#define WICK_KERNEL_FILE "kernels/attention/delta_rule.inc"
#include "kernels/simd/each_isa.h"

wick_f32_delta_rule_fn *const wick_f32_delta_rule[WICK_ISA_COUNT] = {
    WICK_EACH_ISA(wick_f32_delta_rule)};
