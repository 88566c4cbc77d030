// One block of a GEMM whose operands are read where they lie, for each triple of dtypes.
#ifndef WICK_OPS_NN_STRIDED_GEMM_H
#define WICK_OPS_NN_STRIDED_GEMM_H

#include "ops/core/op.h"

#define WICK_STRIDED_GEMM_DEPTH 256  // the most that is packed at a time

// c = a * b, or c += a * b. Strides are in elements, and the columns of c are adjacent.
typedef struct wick_strided_gemm {
  wick_isa isa;
  int64_t rows, depth, columns;
  const void *a, *b;
  void *c;
  int64_t a_row, a_depth, b_depth, b_column, c_row;
  bool adds;
} wick_strided_gemm;

typedef struct wick_strided_kernel {
  wick_dtype input, weight, sum;
  void (*multiply)(const wick_strided_gemm *gemm);
  // A tiled kernel first needs this, which copies b into `panel` and points the GEMM at it. The
  // others have NULL, and need an `a_depth` of 1.
  void (*pack)(wick_strided_gemm *gemm, void *panel);
  int64_t block_columns;  // or 0 for as many as a float32 panel has
} wick_strided_kernel;

// There is one for every dtype that an op which `widens` can get, but bool, and for 8-bit inputs
// with int8 weights.
const wick_strided_kernel *wick_strided_kernel_for(wick_dtype input, wick_dtype weight);

int64_t wick_strided_block_columns(const wick_strided_kernel *kernel, wick_isa isa);
int64_t wick_strided_panel_bytes(wick_isa isa);

#endif
