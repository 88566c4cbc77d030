// Which element-wise ops have float32 vector kernels. Those can be fused into one element-wise
// step, and the unary ones can run in a layer's epilogue.
#ifndef WICK_OPS_MAP_VECTOR_H
#define WICK_OPS_MAP_VECTOR_H

#include "kernels/vector/elementwise.h"
#include "kernels/vector/libm.h"
#include "ops/core/op.h"

// The kernel function that a call computes, or WICK_UNARY_NONE.
wick_unary wick_unary_function(const wick_call *call);

// The same for two inputs, but for an alpha; or WICK_BINARY_COUNT.
wick_binary wick_binary_operation(const wick_call *call);

// The float32 loops of those ops. They go by the call's op, so another op that borrows one must
// pass a call of the op that it stands for.
wick_loop wick_unary_f32, wick_binary_f32;

// Runs a kernel of libm.h on elements of `size` bytes, and `plain` for whatever that leaves.
void wick_libm_run(wick_chunk *chunk, wick_libm_function function, size_t size, wick_loop *plain);

#define WICK_LIBM_LOOP(name, type, function, plain)                    \
  static void name(wick_chunk *chunk) {                                \
    if (WICK_DEVICE) {                                                 \
      plain(chunk);                                                    \
    } else {                                                           \
      wick_libm_run(chunk, WICK_LIBM_##function, sizeof(type), plain); \
    }                                                                  \
  }

// y = cos x and so on, for other loops to use. y may be x.
typedef void wick_doubles_fn(const wick_call *call, int64_t count, const double *x, double *y);
wick_doubles_fn wick_cos_doubles, wick_exp_doubles, wick_log_doubles, wick_sin_doubles;

#endif
