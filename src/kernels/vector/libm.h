// Vector forms of the C library's functions and a few like them, all computed in double. A float32
// result is so rounded once, and exact where the true one is a float, as in log2(8) or pow(3, 2).
#ifndef WICK_KERNELS_VECTOR_LIBM_H
#define WICK_KERNELS_VECTOR_LIBM_H

#include "base/cpu.h"

typedef enum wick_libm_function {
#define WICK_LIBM(name, type, expression) WICK_LIBM_##name,
#include "kernels/vector/libm.def"
#undef WICK_LIBM
} wick_libm_function;

enum { WICK_LIBM_GROUP = 16 };

// y = function(a, b) for `groups` groups of elements. y may not overlap an input. A rare argument,
// such as a huge angle, gives NaN, for the caller to compute anew. Returns whether any result is
// NaN.
typedef bool wick_libm_fn(wick_libm_function function, int64_t groups, const void *a, const void *b,
                          void *y);

// NULL for an instruction set without a fused multiply-add.
extern wick_libm_fn *const wick_libm[WICK_ISA_COUNT];

#endif
