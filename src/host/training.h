// Checks that a training method reads the weights that an optimizer would update.
#ifndef WICK_HOST_TRAINING_H
#define WICK_HOST_TRAINING_H

#include "wick/wick.h"

// The outputs from `first_weight` on should be the method's `weight_count` weights. XNNPACK's
// partitioner builds a convolution's into its blob, and leaves the method a copy or nothing.
wick_status wick_host_check_training(const wick_model *model, size_t method, size_t first_weight,
                                     size_t weight_count, wick_error *error);

#endif
