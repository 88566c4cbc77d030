#include "ops/reduce/variance.h"

#include <math.h>

#include "ops/core/copy.h"
#include "ops/core/reduce.h"
#include "ops/core/scan.h"
#include "ops/index/combine.h"
#include "ops/ops.h"

// The sums are of distances from a result's first element, so a large mean costs no precision.
enum { SUM, SQUARES, ORIGIN };

static void add_rows(const wick_scan_chunk *chunk) {
  double *restrict sum = chunk->state[SUM], *restrict squares = chunk->state[SQUARES];
  const double *origin = chunk->state[ORIGIN], *x = chunk->values;
  for (int64_t row = 0; row < chunk->rows; row++, x += chunk->columns) {
    for (int64_t i = 0; i < chunk->columns; i++) {
      double distance = x[i] - origin[i];
      sum[i] += distance;
      squares[i] += distance * distance;
    }
  }
}

// The same for one column, with sums that stay in registers.
static void add_column(const wick_scan_chunk *chunk) {
  const double *x = chunk->values, origin = *(const double *)chunk->state[ORIGIN];
  double sum = 0, squares = 0;
  for (int64_t i = 0; i < chunk->rows; i++) {
    sum += x[i] - origin;
    squares += (x[i] - origin) * (x[i] - origin);
  }
  *(double *)chunk->state[SUM] += sum;
  *(double *)chunk->state[SQUARES] += squares;
}

static void moments_loop(const wick_scan_chunk *chunk) {
  double *sum = chunk->state[SUM], *squares = chunk->state[SQUARES], *origin = chunk->state[ORIGIN];
  for (int64_t i = 0; chunk->first == 0 && i < chunk->columns; i++) {
    double first = ((const double *)chunk->values)[i];
    origin[i] = isfinite(first) ? first : 0;
    sum[i] = squares[i] = 0;
  }
  (chunk->columns == 1 ? add_column : add_rows)(chunk);
  if (chunk->first + chunk->rows < chunk->total) return;
  double count = (double)chunk->total, divisor = fmax(count - *(const double *)chunk->context, 0);
  for (int64_t i = 0; i < chunk->columns; i++) {
    double spread = squares[i] - sum[i] * sum[i] / count;
    squares[i] = (spread < 0 ? 0 : spread) / divisor;
    sum[i] = origin[i] + sum[i] / count;
  }
}

void wick_moments(const wick_call *call, const wick_tensor *input, uint32_t dims, double correction,
                  const wick_tensor *mean, const wick_tensor *variance) {
  if (wick_numel(input) == 0) {
    if (mean) wick_fill_real(call->cpu, mean, NAN);
    wick_fill_real(call->cpu, variance, NAN);
    return;
  }
  wick_scan scan = {.loop = moments_loop,
                    .context = &correction,
                    .compute = WICK_FLOAT64,
                    .outs = {mean, variance},
                    .state_dtypes = {WICK_FLOAT64, WICK_FLOAT64}};
  wick_scan_run(call, &scan, input, dims);
}

static wick_status var_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  uint32_t dims = 0;
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_INEXACT));
  WICK_TRY(wick_reduce_dims(call, 1, false, &dims));
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_out(call, i)->dtype = i ? input->dtype : wick_dtypes[input->dtype].component;
    wick_reduce_shape(input, dims, wick_arg_int(call, 3), wick_out(call, i));
  }
  return WICK_OK;
}

// A complex variance is the sum of those of the two parts.
static int64_t var_scratch(const wick_call *call) {
  return wick_dtype_is_complex(wick_arg_tensor(call, 0)->dtype)
             ? wick_tensor_bytes(wick_out(call, 0))
             : 0;
}

static wick_status var_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0), *out = wick_out(call, 0);
  uint32_t dims = 0;
  WICK_TRY(wick_reduce_dims(call, 1, false, &dims));
  int last = call->step->outs.count - 1;
  for (int i = 0; i <= wick_dtype_is_complex(input->dtype); i++) {
    wick_tensor part = wick_complex_part(input, i),
                mean = wick_complex_part(wick_out(call, last), i), variance = *out;
    if (i > 0) variance.data = call->scratch;
    wick_moments(call, &part, dims, wick_arg_real_or(call, 2, 1), last ? &mean : NULL, &variance);
    if (i > 0)
      wick_combine(WICK_COMBINE_ADD, wick_dense_row(out->data, out->dtype),
                   wick_dense_row(variance.data, out->dtype), wick_numel(out));
  }
  return WICK_OK;
}

// (input, dims, correction, keepdim). The older overload's `unbiased` is a correction of 0 or 1.
#define VARIANCE \
  .signature = "TlsB", .shape = var_shape, .scratch_size = var_scratch, .run = var_run

const wick_op wick_op_var = {.names = {"aten::var.correction_out", "aten::var.out"}, VARIANCE};
const wick_op wick_op_var_mean = {
    .names = {"aten::var_mean.correction_out"}, .extra_outputs = 1, .drops_extra = true, VARIANCE};
