// The float32 GEMM behind linear layers, convolutions and attention.
//
// The left operand is read in place, a row for each output row. The right one is packed in panels:
// a panel holds `panel_width` columns, or fewer at the end rounded up to whole vectors, row after
// row. The result of one element never depends on how rows are grouped into calls.
#ifndef WICK_KERNELS_GEMM_F32_H
#define WICK_KERNELS_GEMM_F32_H

#include <math.h>

#include "base/cpu.h"

#define WICK_GEMM_MAX_PANEL 64

// c = clamp(a * b + partial + bias + addend), for one panel, and in that order: a large bias or
// residual would swallow the products one by one.
typedef struct wick_gemm {
  int64_t rows, columns;

  // Rows lie `a_stride` apart. For a convolution they also come in lines of `line` rows, after each
  // of which `line_gap` is skipped; the first row is number `line_position` of its line.
  const float *a;
  int64_t a_stride;
  int64_t line, line_position, line_gap;  // all 0 for a plain matrix

  // A row is `segments` runs of `depth` elements, `segment_stride` apart.
  int64_t depth, segments, segment_stride;

  const float *b;
  const float *bias;  // NULL, or as wide as the panel
  // Each is NULL, or a matrix with c's stride, which may be c itself. The first holds partial sums.
  const float *partial, *addend;
  float *c;
  int64_t c_stride;
  float min, max;

  // So many more products follow, each with the next panel of b after a gap, and with a and c
  // moved on by these steps.
  int64_t repeats, a_step, b_gap, c_step;

  // Fetched into the cache along the way: the weights that come next. Any address will do.
  uintptr_t prefetch;
  int64_t prefetch_bytes;
} wick_gemm;

#define WICK_GEMM_UNCLAMPED .min = -INFINITY, .max = INFINITY

typedef struct wick_gemm_kernel {
  void (*run)(const wick_gemm *gemm);
  int64_t lanes, panel_width;
  int64_t tile_rows;    // with a full panel
  int64_t block_depth;  // how much of a panel to use at a time, so that it stays in the cache
} wick_gemm_kernel;

extern const wick_gemm_kernel *const wick_f32_gemm[WICK_ISA_COUNT];

// The width of the panel that begins at `column`.
static inline int64_t wick_panel_width(const wick_gemm_kernel *kernel, int64_t columns,
                                       int64_t column) {
  return wick_min(kernel->panel_width, wick_round_up(columns - column, kernel->lanes));
}

// Fills `rows` rows of a panel from a matrix of any strides, and pads them with zeros.
typedef struct wick_panel_source {
  const float *data;
  int64_t rows, row_stride, columns, column_stride;
} wick_panel_source;
void wick_f32_pack_panel(wick_isa isa, const wick_panel_source *source, int64_t width,
                         float *panel);

#endif
