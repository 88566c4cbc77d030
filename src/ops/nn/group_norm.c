// native_group_norm gives the output, and each group's mean and inverse deviation. It measures
// each channel and then scales it, in two passes that suit any layout.
#include <math.h>

#include "ops/core/rules.h"
#include "ops/nn/channel_norm.h"
#include "ops/ops.h"

enum { INPUT, WEIGHT, BIAS, IMAGES, CHANNELS, AREA, GROUPS, EPSILON };

static wick_status check_sizes(const wick_call *call, const wick_tensor *input) {
  WICK_TRY(wick_require_rank(call, input, "the input", 2, WICK_MAX_RANK));
  int64_t groups = wick_arg_int(call, GROUPS), area = 1;
  for (int d = 2; d < input->rank; d++) area = wick_size_mul(area, input->sizes[d]);
  WICK_REQUIRE(call,
               wick_arg_int(call, IMAGES) == input->sizes[0] &&
                   wick_arg_int(call, CHANNELS) == input->sizes[1] &&
                   wick_arg_int(call, AREA) == area,
               "N, C and HxW do not describe the input of shape %s", wick_shape(input).text);
  WICK_REQUIRE(call, groups > 0 && groups <= input->sizes[1] && input->sizes[1] % groups == 0,
               "%" PRId64 " channels do not make %" PRId64 " groups", input->sizes[1], groups);
  return WICK_OK;
}

static wick_status group_norm_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS));
  WICK_TRY(check_sizes(call, input));
  for (int i = WEIGHT; i <= BIAS; i++) {
    const wick_tensor *parameter = wick_arg_tensor_or_null(call, i);
    const char *what = i == WEIGHT ? "the weight" : "the bias";
    if (!parameter) continue;
    WICK_REQUIRE(call, parameter->rank == 1 && parameter->sizes[0] == input->sizes[1],
                 "%s has shape %s, but needs [%" PRId64 "]", what, wick_shape(parameter).text,
                 input->sizes[1]);
    if (parameter->dtype != wick_dtype_compute(input->dtype))  // as a half input may have
      WICK_TRY(wick_require_same_dtype(call, input, parameter, what));
  }
  *wick_out(call, 0) = *input;
  for (int i = 1; i < call->step->outs.count; i++) {
    wick_tensor *out = wick_out(call, i);
    bool is_wide = out->dtype == wick_dtype_compute(input->dtype);
    *out = (wick_tensor){.dtype = is_wide ? out->dtype : input->dtype,
                         .rank = 2,
                         .sizes = {input->sizes[0], wick_arg_int(call, GROUPS)}};
  }
  return WICK_OK;
}

static int64_t group_norm_scratch(const wick_call *call) {
  return wick_channel_norm_scratch(call, true);
}

// Turns the mean and variance of each channel of one group into the group's mean and that channel's
// scale, and gives its shift.
static void settle_group(const wick_channel_norm *norm, int64_t index) {
  const wick_call *call = norm->call;
  int64_t groups = wick_arg_int(call, GROUPS), size = wick_arg_int(call, CHANNELS) / groups;
  double *means = norm->means + index * size, *variances = norm->scales + index * size;
  double origin = isfinite(means[0]) ? means[0] : 0, mean = 0, variance = 0;
  for (int64_t i = 0; i < size; i++) mean += means[i] - origin;
  mean = origin + mean / (double)size;
  for (int64_t i = 0; i < size; i++)
    variance += variances[i] + (means[i] - mean) * (means[i] - mean);
  double inverse = 1 / sqrt(variance / (double)size + wick_arg_real(call, EPSILON));
  for (int64_t i = 0, channel = index % groups * size; i < size; i++, channel++) {
    variances[i] = inverse * wick_arg_element_or(call, WEIGHT, channel, 1);
    means[i] = mean;
    norm->shifts[index * size + i] = wick_arg_element_or(call, BIAS, channel, 0);
  }
  if (call->step->outs.count == 1) return;
  wick_store_real(wick_out(call, 1), index, mean);
  wick_store_real(wick_out(call, 2), index, inverse);
}

static wick_status group_norm_run(const wick_call *call) {
  wick_channel_norm norm = wick_channel_norm_measure(call, true);
  for (int64_t i = 0; i < wick_arg_int(call, IMAGES) * wick_arg_int(call, GROUPS); i++)
    settle_group(&norm, i);
  return wick_channel_norm_apply(&norm);
}

const wick_op wick_op_group_norm = {.names = {"aten::native_group_norm.out"},
                                    .signature = "TttIIIIF",
                                    .extra_outputs = 2,
                                    .drops_extra = true,
                                    .overwrites = 1,
                                    .shape = group_norm_shape,
                                    .scratch_size = group_norm_scratch,
                                    .run = group_norm_run};
