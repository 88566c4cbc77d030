// The GEMM of 16-bit weights, with float32 sums. Its panels are as wide as those of f32.h, and the
// result of one element never depends on how rows are grouped into calls.
#ifndef WICK_KERNELS_GEMM_HALF_H
#define WICK_KERNELS_GEMM_HALF_H

#include "base/dtype.h"
#include "kernels/gemm/f32.h"

// What the rows and the panel hold, slowest first. The first is f32.h's own.
typedef enum wick_product {
  WICK_PRODUCT_F32,
  WICK_PRODUCT_WIDENED_F16,
  WICK_PRODUCT_WIDENED_BF16,
  WICK_PRODUCT_BF16_DOT,
#if WICK_ARM
  WICK_PRODUCT_BF16_MATRIX,
  WICK_PRODUCT_F16_LONG,
  WICK_PRODUCT_F16_FMA,
#endif
  WICK_PRODUCT_COUNT
} wick_product;

typedef struct wick_product_traits {
  wick_dtype a, b;
  // So many rows of a panel lie interleaved, element by element. Each segment is padded with zeros
  // to a multiple of them.
  int32_t step;
  uint32_t needs;  // of wick_cpu_half_products
  int32_t rows;    // 0, or a number of which a tile's height is best a multiple
} wick_product_traits;

extern const wick_product_traits wick_products[WICK_PRODUCT_COUNT];

// The fastest one that rounds neither operand, on a CPU with these `half_products`. With
// `may_round` it may round `a` and short sums, but does not overflow where float32 would not. No
// float16 weight may then be larger than this.
#define WICK_LARGEST_ROUNDING_WEIGHT 16.0f
wick_product wick_product_for(uint32_t half_products, wick_dtype a, wick_dtype b, bool may_round);

static inline int64_t wick_product_rows(wick_product product) {
  return WICK_ARM ? wick_max(wick_products[product].rows, 1) : 1;
}

// The bytes of one segment of a panel.
static inline int64_t wick_segment_bytes(wick_product product, int64_t depth, int64_t width) {
  int64_t step = wick_products[product].step;
  return ((depth + step - 1) & -step) * width * (product == WICK_PRODUCT_F32 ? 4 : 2);
}

// c = a * b + partial. `gemm` gives the sizes, a's strides in its elements, and what to prefetch.
// Its columns are whole vectors, c is dense, and `partial` is NULL or c. No other field is read.
void wick_half_gemm(wick_isa isa, wick_product product, const wick_gemm *gemm, const void *a,
                    const void *b);

// That or, with `a` and `b` put into `gemm`, f32.h's kernel.
static inline void wick_product_run(wick_isa isa, wick_product product, wick_gemm *gemm,
                                    const void *a, const void *b) {
  if (product == WICK_PRODUCT_F32) {
    gemm->a = a;
    gemm->b = b;
    wick_f32_gemm[isa]->run(gemm);
  } else {
    wick_half_gemm(isa, product, gemm, a, b);
  }
}

#endif
