// Copies between tensors of any strides and dtypes, on all threads.
#ifndef WICK_OPS_CORE_COPY_H
#define WICK_OPS_CORE_COPY_H

#include "ops/core/op.h"

// `from` broadcasts to `to`, and is cast to its dtype. They may not overlap.
void wick_copy(const wick_cpu_context *cpu, const wick_tensor *to, const wick_tensor *from);

// Starts an op that `updates_part`: copies that argument unless the output is that memory.
void wick_copy_target(const wick_call *call);

// `element` has the dtype of `to`.
void wick_fill(const wick_cpu_context *cpu, const wick_tensor *to, const void *element);

void wick_fill_real(const wick_cpu_context *cpu, const wick_tensor *to, double value);

// `length` entries of a dimension from `start`, as a view.
wick_tensor wick_narrow(const wick_tensor *t, int dim, int64_t start, int64_t length);

// The elements of a dense tensor as they lie, as a view of one dimension.
wick_tensor wick_as_row(const wick_tensor *t);

#endif
