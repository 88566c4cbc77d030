#include "kernels/gemm/f32.h"

#include <string.h>

#include "kernels/vector/transpose.h"

// Where the next tile begins.
typedef struct gemm_cursor {
  int64_t a_offset, c_offset, line_position;
  const float *b;
  uintptr_t prefetch, prefetch_step;
} gemm_cursor;

#define WICK_KERNEL_FILE "kernels/gemm/f32.inc"
#include "kernels/simd/each_isa.h"

const wick_gemm_kernel *const wick_f32_gemm[WICK_ISA_COUNT] = {WICK_EACH_ISA(&gemm_kernel)};

void wick_f32_pack_panel(wick_isa isa, const wick_panel_source *source, int64_t width,
                         float *panel) {
  int64_t rows = source->rows, columns = source->columns;
  if (columns < width) memset(panel, 0, (size_t)(rows * width) * sizeof(float));
  if (source->row_stride == 1 && source->column_stride != 1) {
    wick_f32_transpose[isa](columns, rows, source->data, source->column_stride, panel, width);
    return;
  }
  for (int64_t row = 0; source->column_stride == 1 && row < rows; row++)
    memcpy(panel + row * width, source->data + row * source->row_stride,
           (size_t)columns * sizeof(float));
  // Down each column, since the columns of a filter's tap lie far apart, often in one cache set.
  enum { BLOCK_ROWS = 64 };
  for (int64_t first = 0; source->column_stride != 1 && first < rows; first += BLOCK_ROWS) {
    int64_t end = wick_min(first + BLOCK_ROWS, rows), stride = source->row_stride;
    for (int64_t i = 0; i < columns; i++) {
      const float *from = source->data + i * source->column_stride;
      for (int64_t row = first; row < end; row++) panel[row * width + i] = from[row * stride];
    }
  }
}
