#include "kernels/q8/pool.h"

#include <string.h>

enum { WIDE_CHANNELS = 64, NARROW_CHANNELS = 16 };

#define WICK_KERNEL_FILE "kernels/q8/pool.inc"
#include "kernels/simd/each_isa.h"

wick_q8_pool_fn *const wick_q8_pool[WICK_ISA_COUNT] = {WICK_EACH_ISA(wick_q8_pool)};
