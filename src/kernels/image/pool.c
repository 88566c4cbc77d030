#include "kernels/image/pool.h"

typedef enum pool_kind { AVERAGE, MAXIMUM, ARGMAX } pool_kind;

static inline int64_t pool_offset(wick_pool_steps steps, int64_t window, int64_t channel) {
  return window * steps.window + channel * steps.channel;
}

#define WICK_KERNEL_FILE "kernels/image/pool.inc"
#include "kernels/simd/each_isa.h"

wick_f32_pool_fn *const wick_f32_pool[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_pool)};
wick_f32_pool_row_fn *const wick_f32_pool_row[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_f32_pool_row)};
