#include "ops/nn/strided_gemm.h"

#include "kernels/gemm/f32.h"
#include "ops/map/complex_math.h"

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

// Integer sums are unsigned, so that they wrap as PyTorch's do.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define MULTIPLY_REAL(name, input, weight, total)                                              \
  static void name(const wick_strided_gemm *gemm) {                                            \
    for (int64_t row = 0; row < gemm->rows; row++) {                                           \
      const input *a = (const input *)gemm->a + row * gemm->a_row;                             \
      total *c = (total *)gemm->c + row * gemm->c_row;                                         \
      for (int64_t i = 0; i < gemm->columns; i++) {                                            \
        const weight *b = (const weight *)gemm->b + i * gemm->b_column;                        \
        total sum = 0;                                                                         \
        for (int64_t k = 0; k < gemm->depth; k++) sum += (total)(a[k] * b[k * gemm->b_depth]); \
        c[i] = gemm->adds ? sum + c[i] : sum;                                                  \
      }                                                                                        \
    }                                                                                          \
  }

// Both widths are summed in float64.
#define MULTIPLY_COMPLEX(name, part)                                                               \
  static void name(const wick_strided_gemm *gemm) {                                                \
    for (int64_t i = 0; i < gemm->rows * gemm->columns; i++) {                                     \
      int64_t row = i / gemm->columns, column = i % gemm->columns;                                 \
      const part *a = (const part *)gemm->a + 2 * row * gemm->a_row;                               \
      part *c = (part *)gemm->c + 2 * (row * gemm->c_row + column);                                \
      wick_complex sum = {0, 0};                                                                   \
      for (int64_t k = 0; k < gemm->depth; k++, a += 2) {                                          \
        const part *b = (const part *)gemm->b + 2 * (k * gemm->b_depth + column * gemm->b_column); \
        sum = wick_complex_add(                                                                    \
            sum, wick_complex_mul(wick_complex_of(a[0], a[1]), wick_complex_of(b[0], b[1])));      \
      }                                                                                            \
      c[0] = (part)(gemm->adds ? sum.re + c[0] : sum.re);                                          \
      c[1] = (part)(gemm->adds ? sum.im + c[1] : sum.im);                                          \
    }                                                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

MULTIPLY_REAL(multiply_f64, double, double, double)
MULTIPLY_REAL(multiply_i64, uint64_t, uint64_t, uint64_t)
MULTIPLY_REAL(multiply_i8, int8_t, int8_t, uint32_t)
MULTIPLY_REAL(multiply_u8, uint8_t, int8_t, uint32_t)
MULTIPLY_COMPLEX(multiply_c64, float)
MULTIPLY_COMPLEX(multiply_c128, double)

const wick_strided_kernel *wick_strided_kernel_for(wick_dtype input, wick_dtype weight) {
  static const wick_strided_kernel kernels[] = {
      {WICK_FLOAT32, WICK_FLOAT32, WICK_FLOAT32, multiply_f32, pack_f32, 0},
      {WICK_FLOAT64, WICK_FLOAT64, WICK_FLOAT64, multiply_f64, NULL, 0},
      {WICK_INT64, WICK_INT64, WICK_INT64, multiply_i64, NULL, 0},
      {WICK_INT8, WICK_INT8, WICK_INT32, multiply_i8, NULL, 8},
      {WICK_UINT8, WICK_INT8, WICK_INT32, multiply_u8, NULL, 8},
      {WICK_COMPLEX64, WICK_COMPLEX64, WICK_COMPLEX64, multiply_c64, NULL, 0},
      {WICK_COMPLEX128, WICK_COMPLEX128, WICK_COMPLEX128, multiply_c128, NULL, 0}};
  for (size_t i = 0; i < WICK_COUNT(kernels); i++) {
    if (kernels[i].input == input && kernels[i].weight == weight) return &kernels[i];
  }
  return NULL;
}

int64_t wick_strided_block_columns(const wick_strided_kernel *kernel, wick_isa isa) {
  return kernel->block_columns ? kernel->block_columns : wick_f32_gemm[isa]->panel_width;
}

int64_t wick_strided_panel_bytes(wick_isa isa) {
  return WICK_STRIDED_GEMM_DEPTH * wick_f32_gemm[isa]->panel_width * (int64_t)sizeof(float);
}
