// Sums and products of whole tensors that several ops end in.
#ifndef WICK_OPS_CORE_AFFINE_H
#define WICK_OPS_CORE_AFFINE_H

#include "ops/core/op.h"

// out = input * scale + shift, in the float compute type of `out`. All broadcast to it.
wick_status wick_scale_and_shift(const wick_call *call, const wick_tensor *out,
                                 const wick_tensor *input, const wick_tensor *scale,
                                 const wick_tensor *shift);

// The same for input - mean, so that an element that equals the mean gives exactly the shift.
wick_status wick_center_and_scale(const wick_call *call, const wick_tensor *out,
                                  const wick_tensor *input, const wick_tensor *mean,
                                  const wick_tensor *scale, const wick_tensor *shift);

// to += from
wick_status wick_add_into(const wick_call *call, const wick_tensor *to, const wick_tensor *from);

#endif
