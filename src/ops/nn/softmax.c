// _softmax and _log_softmax: (input, dim, half_to_float).
#include <math.h>
#include <string.h>

#include "kernels/vector/fold.h"
#include "kernels/vector/rows.h"
#include "ops/core/rows.h"
#include "ops/map/vector.h"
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
  enum { PIECE = WICK_DEVICE ? 4 : 256 };
  wick_isa isa = row->call->cpu->isa;
  const double *x = row->in;
  double *y = row->out, largest = 0, total = 0, powers[PIECE];
  wick_fold fold = {.x = x, .y = &largest, .results = 1, .terms = row->count, .batches = 1};
  wick_fold_kernel(isa, WICK_FOLD_MAX, WICK_FLOAT64)(&fold);
  for (int64_t i = 0; i < row->count; i++) y[i] = x[i] - largest;
  fold = (wick_fold){.x = powers, .y = &total, .results = 1, .batches = 1, .accumulates = true};
  for (int64_t at = 0; at < row->count; at += PIECE) {
    fold.terms = wick_min(row->count - at, PIECE);
    wick_exp_doubles(row->call, fold.terms, y + at, powers);
    wick_fold_kernel(isa, WICK_FOLD_SUM, WICK_FLOAT64)(&fold);
    if (!is_log) memcpy(y + at, powers, (size_t)fold.terms * sizeof *y);
  }
  double by = is_log ? log(total) : 1 / total;
  for (int64_t i = 0; i < row->count; i++) y[i] = is_log ? y[i] - by : y[i] * by;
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
