// A kernel for uint8 multiplies it by int8, so the right side is packed less 128, and the zero
// points are taken out of the sums. Centered int16 needs neither.
#include "ops/q8/matmul.h"

#include <string.h>

#include "kernels/gemm/int8.h"
#include "ops/q8/elementwise.h"

enum { STRIP_ROWS = 48 };

// Constants are folded before they are centered, and the portable kernel always reads uint8.
static const wick_int8_kernel *kernel_of(const wick_call *call) {
  const wick_int8_kernel *own = wick_int8_kernels[call->cpu->dot];
  return own->dtype == wick_arg_tensor(call, 0)->dtype ? own : wick_int8_kernels[WICK_DOT_SCALAR];
}

int64_t wick_q8_matmul_width(const wick_call *call) { return kernel_of(call)->panel_width; }

static int64_t depth_words(const wick_call *call) {
  const wick_tensor *a = wick_arg_tensor(call, 0);
  return wick_ceil_div(wick_size(a, -1) * wick_item_size(a), 4);
}

// A strip of sums, their first values, and the panel.
int64_t wick_q8_matmul_bytes(const wick_call *call) {
  return (STRIP_ROWS + 1 + depth_words(call)) * wick_q8_matmul_width(call) * 4;
}

static void pack_right(const wick_tensor *b, int64_t at, int64_t columns, int64_t width,
                       int32_t left_zero, int32_t right_zero, int32_t *starts) {
  int64_t stride = wick_stride(b, -1);
  for (int64_t k = 0; k < wick_size(b, -2); k++, at += wick_stride(b, -2)) {
    if (b->dtype == WICK_INT16) {
      const int16_t *from = wick_at(b, at);
      int16_t *to = (int16_t *)(starts + (1 + k / 2) * width) + k % 2;
      for (int64_t i = 0; i < columns; i++) to[2 * i] = from[i * stride];
      continue;
    }
    const uint8_t *from = wick_at(b, at);
    int8_t *to = (int8_t *)(starts + (1 + k / 4) * width) + k % 4;
    for (int64_t i = 0; i < columns; i++) {
      int32_t value = from[i * stride] - 128;
      to[4 * i] = (int8_t)value;
      starts[i] -= left_zero * (from[i * stride] - right_zero);
    }
  }
}

void wick_q8_matmul(const wick_call *call, int64_t a, int64_t b, int64_t c, int64_t rows,
                    int64_t columns, void *scratch) {
  const wick_tensor *left = wick_arg_tensor(call, 0), *out = wick_out(call, 0);
  const wick_int8_kernel *kernel = kernel_of(call);
  wick_requantize requantize = wick_q8_job(call);
  int64_t width = wick_round_up(columns, kernel->lanes), size = wick_item_size(left);
  int32_t right_zero = requantize.params.addend_zero,
          *starts = (int32_t *)scratch + STRIP_ROWS * width;
  memset(starts, 0, (size_t)((1 + depth_words(call)) * width * 4));
  pack_right(wick_arg_tensor(call, 1), b, columns, width, requantize.params.x_zero, right_zero,
             starts);
  wick_int8_gemm job = {.width = width,
                        .a_stride = wick_stride(left, -2) * size,
                        .depth = wick_size(left, -1) * size,
                        .segments = 1,
                        .passes = 1,
                        .b = starts + width,
                        .start = starts,
                        .c = scratch,
                        .c_stride = width};
  if (kernel->arrange)
    kernel->arrange(&(wick_int8_panel){width, job.depth, 1, starts + width, starts});
  requantize.columns = columns;
  requantize.x = (wick_typed_matrix){scratch, width, WICK_INT32};
  requantize.y.stride = wick_size(out, -1);
  for (int64_t row = 0; row < rows; row += STRIP_ROWS) {
    requantize.rows = job.rows = wick_min(rows - row, STRIP_ROWS);
    job.a = wick_at(left, a + row * wick_stride(left, -2));
    kernel->run(&job);
    if (left->dtype == WICK_UINT8) wick_int8_remove_zero(&job, right_zero - 128);
    requantize.y.data = wick_at(out, c + row * requantize.y.stride);
    wick_requantize_rows[call->cpu->isa](&requantize);
  }
}
