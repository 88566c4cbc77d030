// A back end, and the compiling of a graph for one: the transforms, then its own lowering.
#ifndef WICK_BACKENDS_BACKEND_H
#define WICK_BACKENDS_BACKEND_H

#include "ir/pass.h"

typedef struct wick_backend {
  const wick_op *const *lacks;  // the neutral ops that it has no kernels for, and then NULL
  const wick_pass *lowering;    // from the neutral IR to the ops of its own kernels
} wick_backend;

// Each is defined in its folder's backend.c.
extern const wick_backend wick_cpu_backend, wick_mcu_backend;

// `ops` ends with NULL.
bool wick_op_is_among(const wick_op *op, const wick_op *const *ops);

// The transforms that suit a back end and then its lowering, in order. The one after the last is
// NULL.
const wick_pass *wick_backend_pass(const wick_backend *backend, size_t index);

// Runs them. `hook` may be NULL.
wick_status wick_backend_compile(const wick_backend *backend, wick_graph *graph,
                                 wick_pass_hook *hook);

#endif
