#include "kernels/gemm/epilogue.h"

#define WICK_KERNEL_FILE "kernels/gemm/epilogue.inc"
#include "kernels/simd/each_isa.h"

wick_requantize_fn *const wick_float_epilogue[WICK_ISA_COUNT] = {WICK_EACH_ISA(float_epilogue)};
