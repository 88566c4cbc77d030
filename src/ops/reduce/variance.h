// Means and variances in one pass over a tensor.
#ifndef WICK_OPS_REDUCE_VARIANCE_H
#define WICK_OPS_REDUCE_VARIANCE_H

#include "ops/core/rules.h"

// `mean` may be NULL. The variance divides by the count of elements less `correction`.
void wick_moments(const wick_call *call, const wick_tensor *input, uint32_t dims, double correction,
                  const wick_tensor *mean, const wick_tensor *variance);

#endif
