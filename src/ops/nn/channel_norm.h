// What group norm and batch norm in training share: measuring each channel of a call's first
// argument, and scaling it into the first output.
#ifndef WICK_OPS_NN_CHANNEL_NORM_H
#define WICK_OPS_NN_CHANNEL_NORM_H

#include "ops/core/op.h"

// Each array has a value for each channel, and if `is_per_image` for each image too.
typedef struct wick_channel_norm {
  const wick_call *call;
  bool is_per_image;
  int64_t count;
  double *means, *scales, *shifts;
} wick_channel_norm;

int64_t wick_channel_norm_scratch(const wick_call *call, bool is_per_image);

// Finds the means, and leaves the variances in `scales`.
wick_channel_norm wick_channel_norm_measure(const wick_call *call, bool is_per_image);

// out = (input - mean) * scale + shift
wick_status wick_channel_norm_apply(const wick_channel_norm *norm);

#endif
