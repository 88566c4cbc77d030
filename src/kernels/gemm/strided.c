#include "kernels/gemm/strided.h"

#include <string.h>

#define WICK_KERNEL_FILE "kernels/gemm/strided.inc"
#include "kernels/simd/each_isa.h"

#define LIST(name) wick_strided_gemm_fn *const name[WICK_ISA_COUNT] = {WICK_EACH_ISA(name)}
LIST(wick_f64_gemm);
LIST(wick_i32_gemm);
LIST(wick_i64_gemm);
LIST(wick_f32_row_gemm);
LIST(wick_f64_row_gemm);
LIST(wick_i32_row_gemm);
LIST(wick_i64_row_gemm);
LIST(wick_c64_row_gemm);
LIST(wick_c128_row_gemm);
LIST(wick_f32_dot_gemm);
LIST(wick_half_row_gemm);
LIST(wick_half_dot_gemm);
#undef LIST
