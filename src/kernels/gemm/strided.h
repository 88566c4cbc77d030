// GEMMs whose operands change from run to run: tiles for float64 and integers, and products of one
// row, for which packing would cost more than the product. Integer sums wrap, as PyTorch's do.
#ifndef WICK_KERNELS_GEMM_STRIDED_H
#define WICK_KERNELS_GEMM_STRIDED_H

#include "base/cpu.h"
#include "base/dtype.h"

#define WICK_ROW_GEMM_COLUMNS 512  // the most in a product of one row

// c = a * b, or c += a * b. Strides are in elements, and the columns of c are adjacent.
typedef struct wick_strided_gemm {
  wick_isa isa;
  wick_dot dot;
  uint32_t half_products;
  wick_dtype half;  // for the kernels that take float16 and bfloat16
  int64_t rows, depth, columns;
  const void *a, *b;
  void *c;
  int64_t a_row, a_depth, b_depth, b_column, c_row;
  bool adds;
} wick_strided_gemm;

typedef void wick_strided_gemm_fn(const wick_strided_gemm *gemm);

// b is a panel, padded with zeros, whose rows have as many bytes as a full one of f32.h.
extern wick_strided_gemm_fn *const wick_f64_gemm[WICK_ISA_COUNT];
extern wick_strided_gemm_fn *const wick_i32_gemm[WICK_ISA_COUNT];
extern wick_strided_gemm_fn *const wick_i64_gemm[WICK_ISA_COUNT];

// a has one row, and the columns of b are adjacent.
extern wick_strided_gemm_fn *const wick_f32_row_gemm[WICK_ISA_COUNT];
extern wick_strided_gemm_fn *const wick_f64_row_gemm[WICK_ISA_COUNT];
extern wick_strided_gemm_fn *const wick_i32_row_gemm[WICK_ISA_COUNT];
extern wick_strided_gemm_fn *const wick_i64_row_gemm[WICK_ISA_COUNT];
extern wick_strided_gemm_fn *const wick_c64_row_gemm[WICK_ISA_COUNT];
extern wick_strided_gemm_fn *const wick_c128_row_gemm[WICK_ISA_COUNT];

// a has one row, and both operands are adjacent along the depth.
extern wick_strided_gemm_fn *const wick_f32_dot_gemm[WICK_ISA_COUNT];

// Both kinds of product of one row, for a half b. The row is dense float32, and so is c.
extern wick_strided_gemm_fn *const wick_half_row_gemm[WICK_ISA_COUNT];
extern wick_strided_gemm_fn *const wick_half_dot_gemm[WICK_ISA_COUNT];

#endif
