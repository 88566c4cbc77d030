// Gathers broadcast or short rows of 32-bit elements into one dense run.
#ifndef WICK_KERNELS_VECTOR_EXPAND_H
#define WICK_KERNELS_VECTOR_EXPAND_H

#include "base/cpu.h"

// Row r of y is the `columns` elements at x + r * stride or, if `repeats`, the first of them that
// many times. It may write WICK_ALIGNMENT bytes past the last row.
typedef void wick_expand_fn(int64_t rows, int64_t columns, const float *x, int64_t stride,
                            bool repeats, float *y);
extern wick_expand_fn *const wick_expand[WICK_ISA_COUNT];

#endif
