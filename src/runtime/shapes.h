// Runs a step's shape rule in a session, and holds its result to the exported bounds.
#ifndef WICK_RUNTIME_SHAPES_H
#define WICK_RUNTIME_SHAPES_H

#include "runtime/program.h"
#include "runtime/region.h"

// Also holds the outputs to what the program was compiled for, which later steps rely on.
wick_status wick_shape_step(const wick_program *program, wick_call *call, wick_region *spare);

// In place of a deferred step's rules, to size a fixed buffer.
void wick_shape_at_bounds(const wick_program *program, const wick_call *call);
int64_t wick_scratch_at_bounds(const wick_call *call);

// Whether `t` has the dtype and rank of `bound`, and its sizes or, if they may vary, no larger
// ones.
bool wick_lies_within(const wick_tensor *t, const wick_tensor *bound, bool varies);

wick_status wick_refuse_shape(const wick_tensor *t, const wick_tensor *bound, bool varies,
                              wick_error *error);

#endif
