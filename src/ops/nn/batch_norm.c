// Batch norm. In training it uses the input's own statistics, which is also what instance norm is
// exported as, and gives their mean and inverse deviation as two more outputs; otherwise those are
// empty. The functional form then gives the new running mean and variance as well.
#include "ops/nn/batch_norm.h"

#include <math.h>

#include "ops/core/affine.h"
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/nn/channel_norm.h"
#include "ops/ops.h"

// Not every form has the running statistics. All end in (training,) momentum, eps.
enum { INPUT, WEIGHT, BIAS, MEAN, VARIANCE };
enum { TRAINING = -3, MOMENTUM, EPSILON };
enum { OUT_MEAN = 1, OUT_INVERSE, OUT_RUNNING_MEAN, OUT_RUNNING_VARIANCE };

static double last_arg(const wick_call *call, int from_end) {
  return wick_arg_real(call, call->step->args.count + from_end);
}

static bool trains(const wick_call *call) {
  return call->step->op != &wick_op_batch_norm && last_arg(call, TRAINING) != 0;
}

static wick_status check_parameters(const wick_call *call, wick_dtype *dtype) {
  static const char *const names[] = {"the input", "the weight", "the bias", "the mean",
                                      "the variance"};
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_rank(call, input, names[INPUT], 2, WICK_MAX_RANK));
  *dtype = input->dtype;
  for (int i = WEIGHT; i <= VARIANCE; i++) {
    const wick_tensor *parameter = wick_arg_tensor_or_null(call, i);
    WICK_REQUIRE(call, parameter || i < MEAN || trains(call),
                 "outside training it needs running statistics");
    if (!parameter) continue;
    WICK_TRY(wick_require_dtype(call, parameter->dtype, WICK_FLOATS));
    WICK_REQUIRE(call, wick_numel(parameter) == input->sizes[1],
                 "%s has shape %s, but the input has %" PRId64 " channels", names[i],
                 wick_shape(parameter).text, input->sizes[1]);
    *dtype = parameter->dtype;
  }
  return WICK_OK;
}

static wick_status batch_norm_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  wick_dtype dtype = WICK_FLOAT32;
  WICK_TRY(check_parameters(call, &dtype));
  *wick_out(call, 0) = *input;
  for (int i = OUT_MEAN; i < call->step->outs.count; i++) {
    wick_tensor *out = wick_out(call, i);
    // The exporter declares wider statistics than eager gives.
    bool is_wide = out->dtype == wick_dtype_compute(input->dtype);
    *out = i >= OUT_RUNNING_MEAN ? *wick_arg_tensor(call, MEAN + i - OUT_RUNNING_MEAN)
                                 : (wick_tensor){.dtype = is_wide ? out->dtype : dtype,
                                                 .rank = 1,
                                                 .sizes = {trains(call) ? input->sizes[1] : 0}};
    if (i >= OUT_RUNNING_MEAN) wick_tensor_lay_out(out, NULL);
  }
  return WICK_OK;
}

void wick_batch_norm_terms(const wick_call *call, const wick_tensor *scale,
                           const wick_tensor *shift) {
  for (int64_t c = 0; c < wick_numel(scale); c++) {
    double deviation = sqrt(wick_arg_element_or(call, VARIANCE, c, 1) + last_arg(call, EPSILON));
    double gain = wick_arg_element_or(call, WEIGHT, c, 1) / deviation;
    wick_store_real(scale, c, gain);
    wick_store_real(
        shift, c,
        wick_arg_element_or(call, BIAS, c, 0) - wick_arg_element_or(call, MEAN, c, 0) * gain);
  }
}

static wick_status normalize_by_batch(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  double count = (double)wick_numel(input) / (double)input->sizes[1];
  double momentum = last_arg(call, MOMENTUM);
  wick_channel_norm norm = wick_channel_norm_measure(call, false);
  int outputs = count > 0 ? OUT_RUNNING_VARIANCE : OUT_INVERSE;
  for (int64_t c = 0; c < input->sizes[1]; c++) {
    double mean = norm.means[c], variance = norm.scales[c];
    double deviation = sqrt(variance + last_arg(call, EPSILON));
    double results[] = {mean, 1 / deviation, mean, variance * count / (count - 1)};
    norm.scales[c] = wick_arg_element_or(call, WEIGHT, c, 1) / deviation;
    norm.shifts[c] = wick_arg_element_or(call, BIAS, c, 0);
    for (int i = OUT_MEAN; i < call->step->outs.count && i <= outputs; i++) {
      double result = results[i - OUT_MEAN];
      if (i >= OUT_RUNNING_MEAN) {
        result = momentum * result +
                 (1 - momentum) * wick_arg_element_or(call, MEAN + i - OUT_RUNNING_MEAN, c, 0);
      }
      wick_store_real(wick_out(call, i), c, result);
    }
  }
  return wick_channel_norm_apply(&norm);
}

static int64_t batch_norm_scratch(const wick_call *call) {
  return trains(call) ? wick_channel_norm_scratch(call, false)
                      : 2 * wick_out(call, 0)->sizes[1] * (int64_t)sizeof(double);
}

static wick_status batch_norm_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  bool keeps_statistics = !trains(call) || wick_numel(out) == 0;
  for (int i = OUT_RUNNING_MEAN; keeps_statistics && i < call->step->outs.count; i++)
    wick_copy(call->cpu, wick_out(call, i), wick_arg_tensor(call, MEAN + i - OUT_RUNNING_MEAN));
  if (trains(call)) return normalize_by_batch(call);
  wick_tensor scale = {
      .data = call->scratch, .dtype = wick_dtype_compute(out->dtype), .rank = out->rank};
  for (int d = 0; d < scale.rank; d++) scale.sizes[d] = d == 1 ? out->sizes[1] : 1;
  wick_tensor_lay_out(&scale, NULL);
  wick_tensor shift = scale;
  shift.data = wick_at(&scale, out->sizes[1]);
  wick_batch_norm_terms(call, &scale, &shift);
  return wick_center_and_scale(call, out, wick_arg_tensor(call, INPUT), NULL, &scale, &shift);
}

#define BATCH_NORM(name, arguments, extra)                                      \
  .names = {"aten::" name}, .signature = (arguments), .extra_outputs = (extra), \
  .drops_extra = true, .overwrites = 1, .shape = batch_norm_shape,              \
  .scratch_size = batch_norm_scratch, .run = batch_norm_run

const wick_op wick_op_batch_norm = {
    BATCH_NORM("_native_batch_norm_legit_no_training.out", "TttTTFF", 2)};
const wick_op wick_op_instance_norm = {
    BATCH_NORM("_native_batch_norm_legit.no_stats_out", "TttBFF", 2)};
const wick_op wick_op_batch_norm_functional = {
    BATCH_NORM("_native_batch_norm_legit_functional.out", "TttTTBFF", 4)};
const wick_op wick_op_batch_norm_in_place = {
    BATCH_NORM("_native_batch_norm_legit.out", "TttTTBFF", 2),
    .writes_args = 1 << MEAN | 1 << VARIANCE, .functional = &wick_op_batch_norm_functional};
