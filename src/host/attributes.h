// A method's named weights and buffers, which ExecuTorch's Python API calls its attributes.
#ifndef WICK_HOST_ATTRIBUTES_H
#define WICK_HOST_ATTRIBUTES_H

#include <stdbool.h>

#include "wick/wick.h"

// As wick_model_load. Constants that have a name are kept, for wick_host_attribute, even if
// packed.
wick_status wick_host_load_with_attributes(const wick_source *source, const wick_options *options,
                                           wick_model **model, wick_error *error);

// Reports a method's tensor of that name. The elements of state are the session's own, and may be
// changed between runs. Those of a constant lie in a file, at any alignment.
typedef void wick_attribute_report(void *context, const wick_value *tensor, bool is_state);
wick_status wick_host_attribute(const wick_session *session, size_t method, const char *name,
                                wick_attribute_report *report, void *context, wick_error *error);

// Reports each of a method's outputs in turn: as the session's own state if it is that, such as a
// weight under training, and otherwise as None.
wick_status wick_host_state_outputs(const wick_session *session, size_t method,
                                    wick_attribute_report *report, void *context,
                                    wick_error *error);

// Checks that a training method's outputs from `first_weight` on are its `weight_count` weights.
// XNNPACK's partitioner builds a convolution's into its blob, and leaves the method a copy or
// nothing.
wick_status wick_host_check_training(const wick_model *model, size_t method, size_t first_weight,
                                     size_t weight_count, wick_error *error);

#endif
