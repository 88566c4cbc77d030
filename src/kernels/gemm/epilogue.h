// The epilogue of float32 sums whose layer has 16-bit weights or a 16-bit result.
#ifndef WICK_KERNELS_GEMM_EPILOGUE_H
#define WICK_KERNELS_GEMM_EPILOGUE_H

#include "kernels/q8/requantize.h"

// y = clamp(x * scale + bias + addend, min, max), as in a job that does not round, but `biases` may
// come without `scales`. x is float32.
// y is float32, float16 or bfloat16, and so is the addend; if both are halves, they are the same.
extern wick_requantize_fn *const wick_float_epilogue[WICK_ISA_COUNT];

#endif
