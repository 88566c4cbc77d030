#include "ops/reduce/variance.h"

#include <math.h>

#include "ops/core/copy.h"
#include "ops/core/reduce.h"
#include "ops/core/scan.h"
#include "ops/index/combine.h"
#include "ops/ops.h"

// The sums are of distances from a result's first element, so a large mean costs no precision.
enum { SUM, SQUARES, ORIGIN };

typedef struct moments_context {
  double correction;
  bool is_double;
} moments_context;

static void moments_loop(const wick_scan_chunk *chunk) {
  const moments_context *context = chunk->context;
  double *sum = chunk->state[SUM], *squares = chunk->state[SQUARES], *origin = chunk->state[ORIGIN];
  for (int64_t i = 0; chunk->first == 0 && i < chunk->columns; i++) {
    double first =
        context->is_double ? ((const double *)chunk->values)[i] : ((const float *)chunk->values)[i];
    origin[i] = isfinite(first) ? first : 0;
    sum[i] = squares[i] = 0;
  }
  wick_add_moments[chunk->call->cpu->isa](&(wick_moment_sums){
      chunk->values, context->is_double, chunk->rows, chunk->columns, origin, sum, squares});
  if (chunk->first + chunk->rows < chunk->total) return;
  double count = (double)chunk->total, divisor = fmax(count - context->correction, 0);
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
  bool is_double = wick_dtype_compute(input->dtype) != WICK_FLOAT32;
  wick_scan scan = {.loop = moments_loop,
                    .context = &(moments_context){correction, is_double},
                    .compute = is_double ? WICK_FLOAT64 : WICK_FLOAT32,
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
