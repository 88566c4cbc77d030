// _softmax and _log_softmax: (input, dim, half_to_float).
#include <math.h>

#include "kernels/vector/rows.h"
#include "ops/core/rows.h"
#include "ops/ops.h"

static wick_status softmax_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, 0);
  int dim = 0;
  WICK_TRY(wick_require_dtype(call, out->dtype, WICK_FLOATS));
  if (wick_arg_int(call, 2)) out->dtype = wick_dtype_compute(out->dtype);
  return wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim);
}

static void softmax_row(const wick_row_chunk *row) {
  bool is_log = row->call->step->op == &wick_op_log_softmax;
  if (row->compute == WICK_FLOAT32) {
    (is_log ? wick_f32_log_softmax : wick_f32_softmax)[row->call->cpu->isa](row->count, row->in,
                                                                            row->out);
    return;
  }
  const double *x = row->in;
  double *y = row->out, largest = -INFINITY, total = 0;
  for (int64_t i = 0; i < row->count; i++) largest = x[i] > largest ? x[i] : largest;
  for (int64_t i = 0; i < row->count; i++) {
    double shifted = x[i] - largest, power = exp(shifted);
    y[i] = is_log ? shifted : power;
    total += power;
  }
  double shift = log(total);
  for (int64_t i = 0; i < row->count; i++) y[i] = is_log ? y[i] - shift : y[i] / total;
}

static void softmax_across(const wick_row_chunk *chunk) {
  wick_softmax_columns shape = {.rows = chunk->count,
                                .columns = chunk->rows,
                                .x_stride = chunk->in_stride,
                                .y_stride = chunk->out_stride,
                                .is_log = chunk->call->step->op == &wick_op_log_softmax};
  wick_f32_softmax_columns[chunk->call->cpu->isa](&shape, chunk->in, chunk->out);
}

static wick_status softmax_run(const wick_call *call) {
  bool has_kernel = !WICK_DEVICE && wick_out(call, 0)->dtype != WICK_FLOAT64;
  return wick_rows_run(call, softmax_row, has_kernel ? softmax_across : NULL);
}

#define SOFTMAX                                                                                   \
  .signature = "TIB", .overwrites = 1, .shape = softmax_shape, .scratch_size = wick_rows_scratch, \
  .run = softmax_run

const wick_op wick_op_softmax = {.names = {"aten::_softmax.out"}, SOFTMAX};
const wick_op wick_op_log_softmax = {.names = {"aten::_log_softmax.out"}, SOFTMAX};
