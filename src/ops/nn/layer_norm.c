// native_layer_norm gives the output, the mean and the inverse of the deviation.
#include <math.h>

#include "kernels/image/pixel_norm.h"
#include "kernels/vector/cast.h"
#include "kernels/vector/fold.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

enum { INPUT, SHAPE, WEIGHT, BIAS, EPSILON };
enum { FEWEST_PIXELS = 16, STAGED_FLOATS = 4096 };

static wick_status layer_norm_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  wick_tensor row = {0}, *out = wick_out(call, 0), statistic = *input;
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS));
  WICK_TRY(wick_read_sizes(call, SHAPE, &row));
  bool fits = row.rank > 0 && row.rank <= input->rank;
  for (int d = -row.rank; fits && d < 0; d++) {
    fits = wick_size(&row, d) == wick_size(input, d);
    statistic.sizes[input->rank + d] = 1;
  }
  WICK_REQUIRE(call, fits, "the input has shape %s, which does not end in %s",
               wick_shape(input).text, wick_shape(&row).text);
  for (int i = WEIGHT; i <= BIAS; i++) {
    const wick_tensor *parameter = wick_arg_tensor_or_null(call, i);
    const char *what = i == WEIGHT ? "the weight" : "the bias";
    if (!parameter) continue;
    WICK_REQUIRE(call, wick_same_shape(parameter, &row), "%s has shape %s, but needs %s", what,
                 wick_shape(parameter).text, wick_shape(&row).text);
    // A half input may have float parameters, and then has float statistics.
    if (parameter->dtype != wick_dtype_compute(input->dtype))
      WICK_TRY(wick_require_same_dtype(call, input, parameter, what));
    statistic.dtype = parameter->dtype;
  }
  *out = *input;
  wick_tensor_lay_out(out, NULL);
  wick_tensor_lay_out(&statistic, NULL);
  for (int i = 1; i < call->step->outs.count; i++) {
    wick_dtype declared = wick_out(call, i)->dtype;  // the exporter's may be wider than eager's
    *wick_out(call, i) = statistic;
    if (declared == wick_dtype_compute(input->dtype)) wick_out(call, i)->dtype = declared;
  }
  return WICK_OK;
}

static int64_t row_length(const wick_call *call) {
  int64_t length = 1;
  for (int i = 0; i < wick_arg_length(call, SHAPE); i++) length *= wick_arg_int_at(call, SHAPE, i);
  return length;
}

static const void *parameter(const wick_call *call, int arg) {
  return wick_arg_given(call, arg) ? wick_arg_tensor(call, arg)->data : NULL;
}

static void normalize_f64(const wick_call *call, int64_t count, const double *x, double *y,
                          double statistics[2]) {
  const double *weight = parameter(call, WEIGHT), *bias = parameter(call, BIAS);
  double mean = isfinite(x[0]) ? x[0] : 0, variance = NAN;
  for (int turn = 0; turn < 2 && isfinite(mean); turn++) {  // as in the kernel for float32
    double sum = 0, squares = 0;
    wick_add_moments[call->cpu->isa](&(wick_moment_sums){x, true, count, 1, &mean, &sum, &squares});
    double correction = sum / (double)count;
    variance = squares / (double)count - correction * correction;
    mean += correction;
  }
  statistics[0] = mean;
  double scale = statistics[1] =
      1 / sqrt((variance < 0 ? 0 : variance) + wick_arg_real(call, EPSILON));
  for (int64_t i = 0; i < count; i++)
    y[i] = (x[i] - mean) * scale * (weight ? weight[i] : 1) + (bias ? bias[i] : 0);
}

static wick_norm_row describe_row(const wick_call *call) {
  return (wick_norm_row){.count = row_length(call),
                         .weight = parameter(call, WEIGHT),
                         .bias = parameter(call, BIAS),
                         .epsilon = (float)wick_arg_real(call, EPSILON),
                         .is_rms = call->step->op == &wick_op_rms_norm};
}

static bool has_short_rows(const wick_call *call, int64_t length) {
  return !WICK_DEVICE && length > 0 && length <= WICK_LONGEST_PIXEL &&
         wick_deciding_rows(call, wick_numel(wick_out(call, 0)) / length) >= FEWEST_PIXELS;
}

static void normalize_pixels(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *out = wick_out(call, 0);
  wick_norm_row row = describe_row(call);
  wick_f32_pixel_norm[call->cpu->isa](&row, end - begin, wick_at(input, begin * row.count),
                                      wick_at(out, begin * row.count));
}

// Halves come only from a back end's pass, with float32 parameters and no statistics.
static int64_t layer_norm_scratch(const wick_call *call) {
  if (WICK_DEVICE || !wick_is_half(wick_out(call, 0)->dtype)) return 0;
  return wick_scratch_per_worker(
      call, wick_size_mul(wick_max(row_length(call), STAGED_FLOATS), sizeof(float)));
}

static void normalize_halves(const void *job, int64_t begin, int64_t end, size_t worker) {
  const wick_call *call = job;
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *out = wick_out(call, 0);
  wick_isa isa = call->cpu->isa;
  wick_norm_row row = describe_row(call);
  float *x = wick_worker_scratch(call, wick_max(row.count, STAGED_FLOATS) * (int64_t)sizeof(float),
                                 worker);
  bool is_short = has_short_rows(call, row.count);
  for (int64_t rows = 0; begin < end; begin += rows) {
    rows = wick_clamp(STAGED_FLOATS / row.count, 1, end - begin);
    wick_halves[isa]->widen(out->dtype, rows * row.count, wick_at(input, begin * row.count), x);
    if (is_short) wick_f32_pixel_norm[isa](&row, rows, x, x);
    for (int64_t i = 0; !is_short && i < rows; i++)
      wick_f32_layer_norm[isa](&row, x + i * row.count, x + i * row.count);
    wick_halves[isa]->narrow(out->dtype, rows * row.count, x, wick_at(out, begin * row.count));
  }
}

static void normalize_rows(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *out = wick_out(call, 0);
  wick_norm_row row = describe_row(call);
  for (int64_t i = begin; i < end; i++) {
    double statistics[2] = {0, NAN};  // of an empty row
    if (row.count > 0 && out->dtype == WICK_FLOAT64) {
      normalize_f64(call, row.count, wick_at(input, i * row.count), wick_at(out, i * row.count),
                    statistics);
    } else if (row.count > 0) {
      wick_f32_layer_norm[call->cpu->isa](&row, wick_at(input, i * row.count),
                                          wick_at(out, i * row.count));
      statistics[0] = row.mean;
      statistics[1] = row.inverse_deviation;
    }
    for (int s = 0; s < 2 && call->step->outs.count > 1; s++)
      wick_store_real(wick_out(call, s + 1), i, statistics[s]);
  }
}

static wick_status layer_norm_run(const wick_call *call) {
  int64_t length = row_length(call);
  int64_t rows = length ? wick_numel(wick_out(call, 0)) / length : wick_numel(wick_out(call, 1));
  if (!WICK_DEVICE && wick_is_half(wick_out(call, 0)->dtype))
    return wick_run_parallel(call, length ? rows : 0, 30 + length / 2, normalize_halves, call);
  if (has_short_rows(call, length) && wick_out(call, 0)->dtype == WICK_FLOAT32 &&
      call->step->outs.count == 1) {
    return wick_run_parallel(call, rows, 10 + length / 3, normalize_pixels, call);
  }
  return wick_run_parallel(call, rows, 60 + length / 3, normalize_rows, call);
}

#define NORM                                                                           \
  .signature = "TLttF", .layouts = "C-CC", .overwrites = 1, .shape = layer_norm_shape, \
  .scratch_size = layer_norm_scratch, .run = layer_norm_run
const wick_op wick_op_layer_norm = {.names = {"aten::native_layer_norm.out"},
                                    .extra_outputs = 2,
                                    .widens = true,
                                    .drops_extra = true,
                                    NORM};

// The same without the mean.
const wick_op wick_op_rms_norm = {.names = {"wick::rms_norm"}, .widens = true, NORM};
