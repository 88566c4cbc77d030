// A float32 GEMM with a quarter fewer multiplications, by Winograd's inner product of 1968:
//
//   a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1
//
// The last two terms are summed once for each row and each column. Of every four elements the first
// two are paired so, which gives as much work to a core's adders as it takes from its multipliers.
//
// Rows and columns are first scaled to the same size by powers of two. An output's rounding error
// is then in proportion to the product of their Euclidean norms, where the numerical contract
// allows one in proportion to the sum of the magnitudes of its terms. So a row is paired only if
// its norm is spread over many elements: more than can all meet the faint weights of any column.
#ifndef WICK_KERNELS_GEMM_PAIRED_H
#define WICK_KERNELS_GEMM_PAIRED_H

#include "kernels/gemm/half.h"

// Rows are padded with zeros to a multiple of this.
#define WICK_PAIRED_STEP 4

// A panel is one of f32.h after a header of these rows.
enum { WICK_PAIRED_UNSCALES, WICK_PAIRED_CORRECTIONS, WICK_PAIRED_BIASES, WICK_PAIRED_HEADER_ROWS };

// A panel of float16 weights has one more row in its header: the
// layer's scales, which join the unscales. Its weights are this much larger than float32 ones would
// be, so as to stay in range, and so must its paired rows be.
#define WICK_PAIRED_HALF_LIFT 0x1p16f

// Of a panel's columns that are not all zeros.
typedef struct wick_paired_census {
  float most_faint;  // weights of one column; infinite if a column is out of range
  float zeros;
} wick_paired_census;

typedef struct wick_paired_row {
  float scale, correction;
  int64_t index;  // of its row of c
} wick_paired_row;

// c = clamp(a * b + bias + addend), for one panel and one piece of the depth.
typedef struct wick_paired_gemm {
  int64_t rows, columns, depth;
  bool is_paired;  // otherwise the product is the plain one
  const float *a;  // scaled rows
  int64_t a_stride;
  const wick_paired_row *row_terms;
  const float *header;
  const void *b;
  bool has_halves;  // b is float16
  float *widened;   // then room for it as float32
  float *sums;      // a row of the full panel width for each row, which is kept between pieces
  bool is_first, is_last;
  const float *addend;  // NULL, or laid out as c, which it may be
  float *c;
  int64_t c_stride;
  float min, max;
  uintptr_t prefetch;  // as in a wick_gemm
  int64_t prefetch_bytes;
} wick_paired_gemm;

typedef struct wick_paired_kernel {
  // Scales a panel in place, and fills its header but for the biases. `depth` is without padding.
  wick_paired_census (*scale_panel)(bool has_halves, int64_t depth, int64_t width, float *panel);
  // Gives a row's scale, and whether it may be paired with columns of so many faint weights.
  bool (*measure_row)(int64_t depth, const float *x, float most_faint, float *scale);
  // Writes the scaled row as whole vectors, and returns its correction.
  float (*scale_row)(int64_t depth, const float *x, float scale, float *y);
  void (*run)(const wick_paired_gemm *gemm);
  double cost;  // of a term, against the plain product's
} wick_paired_kernel;

// NULL for an instruction set without one.
const wick_paired_kernel *wick_f32_paired_gemm(wick_isa isa);

#endif
