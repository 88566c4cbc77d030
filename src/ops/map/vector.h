// Which element-wise ops have float32 vector kernels. Those can be fused into one element-wise
// step, and the unary ones can run in a layer's epilogue.
#ifndef WICK_OPS_MAP_VECTOR_H
#define WICK_OPS_MAP_VECTOR_H

#include "kernels/vector/elementwise.h"
#include "ops/core/op.h"

// The kernel function that a call computes, or WICK_UNARY_NONE.
wick_unary wick_unary_function(const wick_call *call);

// The same for two inputs, but for an alpha; or WICK_BINARY_COUNT.
wick_binary wick_binary_operation(const wick_call *call);

// The float32 loops of those ops. They go by the call's op, so another op that borrows one must
// pass a call of the op that it stands for.
wick_loop wick_unary_f32, wick_binary_f32;

#endif
