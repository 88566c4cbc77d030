#ifndef WICK_OPS_NN_BATCH_NORM_H
#define WICK_OPS_NN_BATCH_NORM_H

#include "ops/core/op.h"

// Batch norm with running statistics is x * scale + shift. This writes the two for each channel, to
// 1-D tensors of any float type.
void wick_batch_norm_terms(const wick_call *call, const wick_tensor *scale,
                           const wick_tensor *shift);

#endif
