// How the graph and the runtime drive an operator. Each error names the instruction and operator.
#ifndef WICK_OPS_CORE_CALL_H
#define WICK_OPS_CORE_CALL_H

#include "ops/core/op.h"

// Whether an argument is in one of an op's sets, such as `shape_only`.
static inline bool wick_arg_is_in(uint32_t set, int index) {
  return index < 32 && set >> index & 1;
}

// Checks the count and kinds of the arguments against the signature.
wick_status wick_call_check(const wick_call *call);

// Runs the shape rule, checks the sizes that it gives, and lays the outputs out.
wick_status wick_call_shape(const wick_call *call);

// After wick_call_shape: if the output can be a view of the first argument, makes it one and gives
// its distance from that argument's first element.
bool wick_call_view(const wick_call *call, int64_t *offset_bytes);

// The same, and if that argument has its elements already, points the view at its own.
bool wick_call_bind_view(const wick_call *call, int64_t *offset_bytes);

// Whether the first output may lie exactly over argument `index`, if nothing reads that later.
bool wick_call_may_overwrite(const wick_call *call, int index);

// Holds a view that repeats its elements to the memory limit, which thereby bounds a step's time.
wick_status wick_call_admit_view(const wick_call *call, const wick_memory *memory);

// Whether there is an element to compute.
bool wick_call_has_work(const wick_call *call);

int64_t wick_call_scratch_size(const wick_call *call);

wick_status wick_call_run(const wick_call *call);

// Puts the instruction and operator before the message, if `status` is a failure.
wick_status wick_call_blame(const wick_call *call, wick_status status);

#endif
