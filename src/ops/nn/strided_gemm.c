#include "ops/nn/strided_gemm.h"

#include <string.h>

#include "kernels/gemm/f32.h"
#include "kernels/gemm/half.h"
#include "kernels/gemm/int8.h"
#include "kernels/vector/transpose.h"
#include "ops/core/walk.h"

enum { STRIP_ROWS = WICK_DEVICE ? 1 : 12, STEP_BYTES = 16 };

static void pack_f32(wick_strided_gemm *gemm, void *panel) {
  wick_panel_source source = {gemm->b, gemm->depth, gemm->b_depth, gemm->columns, gemm->b_column};
  gemm->b = panel;
  gemm->b_depth = wick_round_up(gemm->columns, wick_f32_gemm[gemm->isa]->lanes);
  gemm->b_column = 1;
  wick_f32_pack_panel(gemm->isa, &source, gemm->b_depth, panel);
}

static void multiply_f32(const wick_strided_gemm *gemm) {
  wick_f32_gemm[gemm->isa]->run(&(wick_gemm){.rows = gemm->rows,
                                             .columns = gemm->columns,
                                             .a = gemm->a,
                                             .a_stride = gemm->a_row,
                                             .depth = gemm->a_depth == 1 ? gemm->depth : 1,
                                             .segments = gemm->a_depth == 1 ? 1 : gemm->depth,
                                             .segment_stride = gemm->a_depth,
                                             .b = gemm->b,
                                             .partial = gemm->adds ? gemm->c : NULL,
                                             .c = gemm->c,
                                             .c_stride = gemm->c_row,
                                             WICK_GEMM_UNCLAMPED});
}

static void multiply_f64(const wick_strided_gemm *gemm) { wick_f64_gemm[gemm->isa](gemm); }
static void multiply_i64(const wick_strided_gemm *gemm) { wick_i64_gemm[gemm->isa](gemm); }

static int64_t wide_panel_width(wick_isa isa) { return wick_f32_gemm[isa]->panel_width / 2; }

// Rows of the panel have the same bytes whatever the `size` of an element.
WICK_INLINE void pack_plain(wick_strided_gemm *gemm, int64_t size, void *panel) {
  int64_t width = wide_panel_width(gemm->isa) * 8 / size, columns = gemm->columns;
  if (columns < width) memset(panel, 0, (size_t)(gemm->depth * width * size));
  wick_dtype dtype = size == 4 ? WICK_INT32 : WICK_INT64;
  wick_patch_convert(gemm->isa,
                     &(wick_patch){panel, dtype, gemm->depth, width * size, columns, size},
                     &(wick_patch){(char *)gemm->b, dtype, gemm->depth, gemm->b_depth * size,
                                   columns, gemm->b_column * size});
  gemm->b = panel;
  gemm->b_depth = width;
  gemm->b_column = 1;
}

static void pack_wide(wick_strided_gemm *gemm, void *panel) { pack_plain(gemm, 8, panel); }

#if !WICK_DEVICE
static void pack_i32(wick_strided_gemm *gemm, void *panel) { pack_plain(gemm, 4, panel); }
static void multiply_i32(const wick_strided_gemm *gemm) { wick_i32_gemm[gemm->isa](gemm); }

// Otherwise both operands are widened.
static bool multiplies_pairs(const wick_strided_gemm *gemm) {
  return gemm->a_depth == 1 && wick_product_for(gemm->half_products, gemm->half, gemm->half,
                                                false) == WICK_PRODUCT_BF16_DOT;
}

// Each word of the panel holds two steps of the depth.
static void pack_pairs(const wick_strided_gemm *gemm, int64_t width, uint32_t *panel) {
  int64_t columns = gemm->columns, step = gemm->b_column, k = 0;
  if (gemm->b_depth == 1 && step % 2 == 0 && (uintptr_t)gemm->b % 4 == 0) {
    k = gemm->depth & -2;
    wick_f32_transpose[gemm->isa](columns, k / 2, gemm->b, step / 2, (float *)panel, width);
  }
  for (; k < gemm->depth; k += 2) {
    static const uint16_t zeros[WICK_GEMM_MAX_PANEL];
    bool is_lone = k + 1 == gemm->depth;
    const uint16_t *low = (const uint16_t *)gemm->b + k * gemm->b_depth,
                   *high = is_lone ? zeros : low + gemm->b_depth;
    uint32_t *to = panel + k / 2 * width;
    if (step == 1) {
      for (int64_t i = 0; i < columns; i++) to[i] = low[i] | (uint32_t)high[i] << 16;
    } else {
      for (int64_t i = 0; i < columns; i++)
        to[i] = low[i * step] | (uint32_t)high[is_lone ? 0 : i * step] << 16;
    }
  }
}

static void pack_half_panel(wick_strided_gemm *gemm, void *panel) {
  int64_t columns = gemm->columns, width = wick_round_up(columns, wick_f32_gemm[gemm->isa]->lanes);
  if (columns < width) memset(panel, 0, (size_t)(gemm->depth * width) * sizeof(float));
  if (multiplies_pairs(gemm)) {
    pack_pairs(gemm, width, panel);
  } else {
    wick_patch_convert(gemm->isa,
                       &(wick_patch){panel, WICK_FLOAT32, gemm->depth, width * 4, columns, 4},
                       &(wick_patch){(char *)gemm->b, gemm->half, gemm->depth, gemm->b_depth * 2,
                                     columns, gemm->b_column * 2});
  }
  gemm->b = panel;
  gemm->b_depth = width;
  gemm->b_column = 1;
}

static void multiply_half_panel(const wick_strided_gemm *gemm) {
  if (multiplies_pairs(gemm)) {
    wick_gemm pairs = {.rows = gemm->rows,
                       .columns = gemm->b_depth,
                       .a_stride = gemm->a_row,
                       .depth = gemm->depth,
                       .segments = 1,
                       .partial = gemm->adds ? gemm->c : NULL,
                       .c = gemm->c};
    wick_half_gemm(gemm->isa, WICK_PRODUCT_BF16_DOT, &pairs, gemm->a, gemm->b);
    return;
  }
  _Alignas(WICK_ALIGNMENT) float strip[STRIP_ROWS * WICK_STRIDED_GEMM_DEPTH];
  int64_t height = WICK_STRIDED_GEMM_DEPTH / gemm->depth * STRIP_ROWS;
  wick_strided_gemm wide = *gemm;
  wide.a = strip, wide.a_row = gemm->depth, wide.a_depth = 1;
  for (int64_t row = 0; row < gemm->rows; row += height) {
    wide.rows = wick_min(gemm->rows - row, height);
    wide.c = (float *)gemm->c + row * gemm->c_row;
    wick_patch from = {(char *)gemm->a + row * gemm->a_row * 2,
                       gemm->half,
                       wide.rows,
                       gemm->a_row * 2,
                       gemm->depth,
                       gemm->a_depth * 2},
               to = wick_dense_patch(strip, WICK_FLOAT32, &from);
    wick_patch_convert(gemm->isa, &to, &from);
    multiply_f32(&wide);
  }
}
#endif

// A complex product is a real one of twice the depth and the columns, in which each element of b
// is the block [re, im; -im, re].
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define PACK_COMPLEX(name, part, panel_width)                                                    \
  static void name(wick_strided_gemm *gemm, void *panel) {                                       \
    int64_t width = (panel_width), columns = gemm->columns;                                      \
    if (2 * columns < width) memset(panel, 0, (size_t)(2 * gemm->depth * width) * sizeof(part)); \
    for (int64_t k = 0; k < gemm->depth; k++) {                                                  \
      const part *from = (const part *)gemm->b + 2 * k * gemm->b_depth;                          \
      part *upper = (part *)panel + 2 * k * width, *lower = upper + width;                       \
      for (int64_t i = 0; i < columns; i++, from += 2 * gemm->b_column) {                        \
        part re = from[0], im = from[1];                                                         \
        upper[2 * i] = re, upper[2 * i + 1] = im;                                                \
        lower[2 * i] = -im, lower[2 * i + 1] = re;                                               \
      }                                                                                          \
    }                                                                                            \
    gemm->b = panel;                                                                             \
    gemm->b_depth = width;                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

PACK_COMPLEX(pack_c64, float, wick_round_up(2 * gemm->columns, wick_f32_gemm[gemm->isa]->lanes))
PACK_COMPLEX(pack_c128, double, wide_panel_width(gemm->isa))

// Unless a is adjacent along the depth, its elements go one at a time.
static void multiply_parts(const wick_strided_gemm *gemm, int64_t part_bytes,
                           wick_strided_gemm_fn *multiply) {
  int64_t step = gemm->a_depth == 1 ? gemm->depth : 1;
  wick_strided_gemm real = *gemm;
  real.depth = 2 * step, real.columns *= 2, real.a_row *= 2, real.a_depth = 1, real.c_row *= 2;
  for (int64_t k = 0; k < gemm->depth; k += step, real.adds = true) {
    real.a = (const char *)gemm->a + 2 * k * gemm->a_depth * part_bytes;
    real.b = (const char *)gemm->b + 2 * k * gemm->b_depth * part_bytes;
    multiply(&real);
  }
}

static void multiply_c64(const wick_strided_gemm *gemm) { multiply_parts(gemm, 4, multiply_f32); }
static void multiply_c128(const wick_strided_gemm *gemm) { multiply_parts(gemm, 8, multiply_f64); }

// The int8 kernel's left side is int16 or uint8. For the latter an int8 has 128 added, which the
// sums' first values take out again. Those are the first row of the panel.
static int64_t item_bytes(const wick_strided_gemm *gemm) {
  return wick_dtypes[wick_int8_kernels[gemm->dot]->dtype].size;
}

static int64_t padded_bytes(const wick_strided_gemm *gemm) {
  return wick_round_up(gemm->depth * item_bytes(gemm), STEP_BYTES);
}

static void pack_bytes(wick_strided_gemm *gemm, int32_t added, int32_t *starts) {
  const wick_int8_kernel *kernel = wick_int8_kernels[gemm->dot];
  int64_t width = wick_round_up(gemm->columns, kernel->lanes), columns = gemm->columns;
  int64_t step = gemm->b_column;
  memset(starts, 0, (size_t)((4 + padded_bytes(gemm)) * width));
  for (int64_t k = 0; k < gemm->depth; k++) {
    const int8_t *from = (const int8_t *)gemm->b + k * gemm->b_depth;
    if (kernel->dtype == WICK_INT16) {
      int16_t *to = (int16_t *)(starts + (1 + k / 2) * width) + k % 2;
      for (int64_t i = 0; i < columns; i++) to[2 * i] = (int16_t)from[i * step];
      continue;
    }
    int8_t *to = (int8_t *)(starts + (1 + k / 4) * width) + k % 4;
    for (int64_t i = 0; i < columns; i++) {
      to[4 * i] = from[i * step];
      starts[i] -= added * from[i * step];
    }
  }
  if (kernel->arrange)
    kernel->arrange(&(wick_int8_panel){width, padded_bytes(gemm), 1, starts + width, starts});
  gemm->b = starts;
  gemm->b_depth = width;
}

// `flip` is 128 if a is int8, and 0 if it is uint8.
static void multiply_bytes(const wick_strided_gemm *gemm, int flip) {
  const wick_int8_kernel *kernel = wick_int8_kernels[gemm->dot];
  _Alignas(WICK_ALIGNMENT) int16_t strip[STRIP_ROWS][WICK_STRIDED_GEMM_DEPTH] = {0};
  _Alignas(WICK_ALIGNMENT) int32_t sums[STRIP_ROWS][WICK_GEMM_MAX_PANEL];
  int64_t depth = gemm->depth, columns = gemm->columns;
  wick_int8_gemm job = {.width = gemm->b_depth,
                        .a = strip,
                        .a_stride = sizeof strip[0],
                        .depth = padded_bytes(gemm),
                        .segments = 1,
                        .passes = 1,
                        .b = (const int32_t *)gemm->b + gemm->b_depth,
                        .start = gemm->b,
                        .c = sums[0],
                        .c_stride = WICK_GEMM_MAX_PANEL};
  for (int64_t row = 0; row < gemm->rows; row += STRIP_ROWS) {
    job.rows = wick_min(gemm->rows - row, STRIP_ROWS);
    for (int64_t r = 0; r < job.rows; r++) {
      const uint8_t *a = (const uint8_t *)gemm->a + (row + r) * gemm->a_row;
      if (kernel->dtype == WICK_INT16) {
        for (int64_t k = 0; k < depth; k++) strip[r][k] = (int16_t)((a[k] ^ flip) - flip);
      } else {
        for (int64_t k = 0; k < depth; k++) ((uint8_t *)strip[r])[k] = (uint8_t)(a[k] ^ flip);
      }
    }
    kernel->run(&job);
    for (int64_t r = 0; r < job.rows; r++) {
      uint32_t *c = (uint32_t *)gemm->c + (row + r) * gemm->c_row;
      if (!gemm->adds) memcpy(c, sums[r], (size_t)columns * sizeof *c);
      for (int64_t i = 0, end = gemm->adds ? columns : 0; i < end; i++)
        c[i] += (uint32_t)sums[r][i];
    }
  }
}

static void pack_i8(wick_strided_gemm *gemm, void *panel) { pack_bytes(gemm, 128, panel); }
static void pack_u8(wick_strided_gemm *gemm, void *panel) { pack_bytes(gemm, 0, panel); }
static void multiply_i8(const wick_strided_gemm *gemm) { multiply_bytes(gemm, 128); }
static void multiply_u8(const wick_strided_gemm *gemm) { multiply_bytes(gemm, 0); }

// The kernels for one row take more stack than a small device has.
#define ROWS(kernels) (WICK_DEVICE ? NULL : (kernels))

const wick_strided_kernel *wick_strided_kernel_for(wick_dtype input, wick_dtype weight) {
  enum { DEPTH = WICK_STRIDED_GEMM_DEPTH };
  static const wick_strided_kernel kernels[] = {
    {WICK_FLOAT32, WICK_FLOAT32, WICK_FLOAT32, multiply_f32, pack_f32, DEPTH,
     ROWS(wick_f32_row_gemm)},
    {WICK_FLOAT64, WICK_FLOAT64, WICK_FLOAT64, multiply_f64, pack_wide, DEPTH,
     ROWS(wick_f64_row_gemm)},
#if !WICK_DEVICE
    {WICK_INT32, WICK_INT32, WICK_INT32, multiply_i32, pack_i32, DEPTH, ROWS(wick_i32_row_gemm)},
    {WICK_FLOAT16, WICK_FLOAT16, WICK_FLOAT32, multiply_half_panel, pack_half_panel, DEPTH,
     wick_half_row_gemm},
    {WICK_BFLOAT16, WICK_BFLOAT16, WICK_FLOAT32, multiply_half_panel, pack_half_panel, DEPTH,
     wick_half_row_gemm},
#endif
    {WICK_INT64, WICK_INT64, WICK_INT64, multiply_i64, pack_wide, DEPTH, ROWS(wick_i64_row_gemm)},
    {WICK_INT8, WICK_INT8, WICK_INT32, multiply_i8, pack_i8, DEPTH, NULL},
    {WICK_UINT8, WICK_INT8, WICK_INT32, multiply_u8, pack_u8, DEPTH, NULL},
    {WICK_COMPLEX64, WICK_COMPLEX64, WICK_COMPLEX64, multiply_c64, pack_c64, DEPTH / 2,
     ROWS(wick_c64_row_gemm)},
    {WICK_COMPLEX128, WICK_COMPLEX128, WICK_COMPLEX128, multiply_c128, pack_c128, DEPTH / 2,
     ROWS(wick_c128_row_gemm)}
  };
  for (size_t i = 0; i < WICK_COUNT(kernels); i++) {
    if (kernels[i].input == input && kernels[i].weight == weight) return &kernels[i];
  }
  return NULL;
}

// Every type's sums take as many bytes as a float32 panel's.
int64_t wick_strided_block_columns(const wick_strided_kernel *kernel, wick_isa isa) {
  return wick_f32_gemm[isa]->panel_width * 4 / wick_dtypes[kernel->sum].size;
}

int64_t wick_strided_panel_bytes(wick_isa isa) {
  return WICK_STRIDED_GEMM_DEPTH * wick_f32_gemm[isa]->panel_width * (int64_t)sizeof(float);
}
