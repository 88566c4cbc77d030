// Pooling of one window of quantized values, int16 or uint8, over adjacent channels.
#ifndef WICK_KERNELS_Q8_POOL_H
#define WICK_KERNELS_Q8_POOL_H

#include "kernels/image/pool.h"

// A maximum has the dtype of `x`. Otherwise `y` gets the int32 sums of the values less `zero`, of
// which there may be this many. The window has one plane, and its divisor is not used.
#define WICK_MOST_POOLED_Q8 (INT32_MAX / 256)
typedef void wick_q8_pool_fn(const wick_pool_window *window, wick_dtype dtype, int32_t zero,
                             const void *x, void *y);
extern wick_q8_pool_fn *const wick_q8_pool[WICK_ISA_COUNT];

#endif
