// Convolution in full. The passes replace the common cases with the layers of ops/fused/layer.h.
#include "ops/nn/convolution.h"

#include "ops/core/copy.h"
#include "ops/nn/convolve.h"
#include "ops/ops.h"

wick_status wick_convolution_window(const wick_call *call, wick_window *window, wick_tensor *out) {
  const wick_tensor *input = wick_arg_tensor(call, WICK_CONV_INPUT),
                    *weight = wick_arg_tensor(call, WICK_CONV_WEIGHT);
  const wick_tensor *bias = wick_arg_tensor_or_null(call, WICK_CONV_BIAS);
  bool is_transposed = wick_arg_int(call, WICK_CONV_TRANSPOSED);
  int64_t groups = wick_arg_int(call, WICK_CONV_GROUPS);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_NUMBERS));
  WICK_TRY(wick_require_same_dtype(call, input, weight, "the weight"));
  WICK_TRY(wick_require_same_dtype(call, input, bias, "the bias"));
  WICK_TRY(wick_require_rank(call, weight, "the weight", 3, 5));
  WICK_TRY(wick_require_rank(call, input, "the input", weight->rank, weight->rank));
  WICK_REQUIRE(call, groups > 0 && groups <= WICK_MAX_SIZE && weight->sizes[0] % groups == 0,
               "a weight of shape %s does not split into %" PRId64 " groups",
               wick_shape(weight).text, groups);
  int64_t inputs = is_transposed ? weight->sizes[0] : weight->sizes[1] * groups;
  int64_t outputs = is_transposed ? weight->sizes[1] * groups : weight->sizes[0];
  WICK_REQUIRE(call, input->sizes[1] == inputs,
               "the input has shape %s, but a weight of shape %s needs %" PRId64 " channels",
               wick_shape(input).text, wick_shape(weight).text, inputs);
  WICK_REQUIRE(call, !bias || (bias->rank == 1 && bias->sizes[0] == outputs),
               "the bias has shape %s, but needs [%" PRId64 "]", wick_shape(bias).text, outputs);
  *out = *input;
  out->sizes[1] = outputs;
  wick_window_args args = {-1, WICK_CONV_STRIDE, WICK_CONV_PADDING, WICK_CONV_DILATION};
  WICK_TRY(wick_window_read(call, args, weight->rank - 2, input, weight, window));
  if (!is_transposed) return wick_window_fit(call, false, window, out);
  int64_t extra[3] = {0};
  WICK_TRY(wick_window_list(call, WICK_CONV_OUTPUT_PADDING, "the output padding", window->rank, 0,
                            extra));
  return wick_window_fit_transposed(call, extra, window, out);
}

static wick_status convolution_shape(const wick_call *call) {
  wick_window window;
  WICK_TRY(wick_convolution_window(call, &window, wick_out(call, 0)));
  wick_tensor_set_channels_last(wick_out(call, 0));
  return WICK_OK;
}

static wick_status convolution_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  bool is_transposed = wick_arg_int(call, WICK_CONV_TRANSPOSED);
  int64_t groups = wick_arg_int(call, WICK_CONV_GROUPS);
  wick_convolution convolution = {
      .input = wick_group_of(wick_arg_tensor(call, WICK_CONV_INPUT), 1, groups, false),
      .weight = wick_group_of(wick_arg_tensor(call, WICK_CONV_WEIGHT), 0, groups, is_transposed),
      .out = wick_group_of(out, 1, groups, false),
      .groups = groups,
      .is_transposed = is_transposed};
  wick_tensor bias;
  WICK_TRY(wick_convolution_window(call, &convolution.window, &bias));
  if (wick_arg_given(call, WICK_CONV_BIAS)) {
    bias = *wick_arg_tensor(call, WICK_CONV_BIAS);
    while (bias.rank < out->rank - 1) wick_tensor_insert_dim(&bias, 1, 1, 0);
    wick_copy(call->cpu, out, &bias);
  } else {
    wick_fill_real(call->cpu, out, 0);
  }
  wick_convolve(call, &convolution);
  return WICK_OK;
}

static int64_t convolution_multiplies(const wick_call *call) {
  const wick_tensor *sliding = wick_arg_int(call, WICK_CONV_TRANSPOSED)
                                   ? wick_arg_tensor(call, WICK_CONV_INPUT)
                                   : wick_out(call, 0);
  return wick_size_mul(wick_numel(sliding) / wick_max(sliding->sizes[1], 1),
                       wick_numel(wick_arg_tensor(call, WICK_CONV_WEIGHT)));
}

const wick_op wick_op_convolution = {.names = {"aten::convolution.out"},
                                     .signature = "TTtLLLBLI",
                                     .widens = true,
                                     .shape = convolution_shape,
                                     .scratch_size = wick_convolve_scratch,
                                     .multiplies = convolution_multiplies,
                                     .run = convolution_run};
