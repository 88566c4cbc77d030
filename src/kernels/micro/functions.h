// The elementary functions of the portable kernels, for the loops that `wick embed` writes.
#ifndef WICK_KERNELS_MICRO_FUNCTIONS_H
#define WICK_KERNELS_MICRO_FUNCTIONS_H

#include "kernels/simd/names.h"
#include "kernels/vector/elementwise.h"

#define WICK_ISA scalar
#include "kernels/simd/scalar.h"
#include "kernels/vector/unary.inc"

// `function` is a constant wick_unary, so only its own code remains.
WICK_INLINE float wick_function(int function, float x) {
  return PER_ISA(apply_unary)((wick_unary)function, x);
}

#endif
