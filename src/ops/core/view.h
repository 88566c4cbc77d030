// The family of ops that only re-describe their first argument. An op writes its `view` rule, and
// these do the rest.
#ifndef WICK_OPS_CORE_VIEW_H
#define WICK_OPS_CORE_VIEW_H

#include "ops/core/rules.h"

wick_status wick_view_shape(const wick_call *call);

// The output, in the shape of the input that is copied to it.
wick_tensor wick_view_target(const wick_call *call);

// Runs only for a view that needs a copy: a cast, a change of layout, or a reshape.
wick_status wick_view_run(const wick_call *call);

#define WICK_VIEW(rule) .view = (rule), .shape = wick_view_shape, .run = wick_view_run

#endif
