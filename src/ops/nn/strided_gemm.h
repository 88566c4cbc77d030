// One block of a GEMM whose operands are read where they lie, for each triple of dtypes.
#ifndef WICK_OPS_NN_STRIDED_GEMM_H
#define WICK_OPS_NN_STRIDED_GEMM_H

#include "kernels/gemm/strided.h"
#include "ops/core/op.h"

#define WICK_STRIDED_GEMM_DEPTH 256  // the most that is packed at a time, of real numbers

typedef struct wick_strided_kernel {
  wick_dtype input, weight, sum;
  // `multiply` needs `pack` first, which copies b into `panel` and points the GEMM at it.
  wick_strided_gemm_fn *multiply;
  void (*pack)(wick_strided_gemm *gemm, void *panel);
  int64_t packed_depth;                      // the most at a time
  wick_strided_gemm_fn *const *row_kernels;  // NULL, or for one row and an unpacked b
} wick_strided_kernel;

// There is one for every dtype that an op which `widens` can get, but bool, and for 8-bit inputs
// with int8 weights. Those for half types need a dense c, whose rows are whole vectors.
const wick_strided_kernel *wick_strided_kernel_for(wick_dtype input, wick_dtype weight);

int64_t wick_strided_block_columns(const wick_strided_kernel *kernel, wick_isa isa);
int64_t wick_strided_panel_bytes(wick_isa isa);

#endif
