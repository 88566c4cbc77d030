// Sums and products of whole tensors that several ops end in.
#ifndef WICK_OPS_CORE_AFFINE_H
#define WICK_OPS_CORE_AFFINE_H

#include "ops/core/op.h"

// out = (input - mean) * scale + shift, in the float compute type of `out`. All broadcast to it.
// An element that equals the mean gives exactly the shift. `mean` may be NULL.
wick_status wick_center_and_scale(const wick_call *call, const wick_tensor *out,
                                  const wick_tensor *input, const wick_tensor *mean,
                                  const wick_tensor *scale, const wick_tensor *shift);

// a + b, without the alpha of aten::add.
extern const wick_map wick_plain_sum;

#endif
