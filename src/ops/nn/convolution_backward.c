// The gradients of a convolution with respect to its input, its weight and its bias. One that the
// mask leaves out is empty. The first two are convolutions themselves.
#include "ops/core/copy.h"
#include "ops/nn/convolution.h"
#include "ops/nn/convolve.h"
#include "ops/ops.h"

enum { OF_INPUT, OF_WEIGHT, OF_BIAS };

wick_status wick_backward_window(const wick_call *call, wick_window *window, wick_tensor *result) {
  wick_ids args = {call->step->args.at + WICK_BACKWARD_FORWARD,
                   WICK_BACKWARD_MASK - WICK_BACKWARD_FORWARD};
  wick_call forward = wick_call_as(call, call->step->op, args, &(wick_step){0});
  return wick_convolution_window(&forward, window, result);
}

static wick_status backward_shape(const wick_call *call) {
  const wick_tensor *gradient = wick_arg_tensor(call, WICK_BACKWARD_GRADIENT);
  wick_window window;
  wick_tensor result;
  WICK_TRY(wick_backward_window(call, &window, &result));
  WICK_TRY(wick_require_dtype(call, result.dtype, WICK_FLOATS));
  WICK_TRY(wick_require_same_dtype(call, &result, gradient, "the gradient"));
  WICK_REQUIRE(call, wick_same_shape(gradient, &result),
               "the gradient has shape %s, but the convolution gives %s", wick_shape(gradient).text,
               wick_shape(&result).text);
  WICK_REQUIRE(call, wick_arg_length(call, WICK_BACKWARD_MASK) == 3,
               "the mask needs 3 values, but has %d", wick_arg_length(call, WICK_BACKWARD_MASK));
  for (int i = OF_INPUT; i <= OF_BIAS; i++) {
    wick_tensor *out = wick_out(call, i);
    if (!wick_arg_int_at(call, WICK_BACKWARD_MASK, i)) {
      *out = (wick_tensor){.dtype = out->dtype, .rank = 1};
    } else if (i == OF_BIAS) {
      *out = (wick_tensor){.dtype = result.dtype, .rank = 1, .sizes = {result.sizes[1]}};
    } else {
      *out = *wick_arg_tensor(call, WICK_BACKWARD_FORWARD + i);
      if (i == OF_WEIGHT) wick_tensor_swap_dims(out, 0, 1);
      wick_tensor_set_channels_last(out);
      if (i == OF_WEIGHT) wick_tensor_swap_dims(out, 0, 1);
    }
  }
  return WICK_OK;
}

static void sum_channels(const void *job, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = job;
  wick_tensor lines = *wick_arg_tensor(call, WICK_BACKWARD_GRADIENT);
  int64_t length = wick_size(&lines, -1), step = wick_stride(&lines, -1);
  lines.sizes[1] = lines.sizes[lines.rank - 1] = 1;
  for (int64_t channel = begin; channel < end; channel++) {
    double sum = 0;
    for (int64_t line = 0, count = wick_numel(&lines); line < count; line++) {
      int64_t start = channel * lines.strides[1] + wick_offset_of(&lines, line);
      for (int64_t i = 0; i < length; i++) sum += wick_load_real(&lines, start + i * step);
    }
    wick_store_real(wick_out(call, OF_BIAS), channel, sum);
  }
}

static void convolve_into(const wick_call *call, int output, wick_convolution *convolution) {
  const wick_tensor *out = wick_out(call, output);
  if (wick_numel(out) == 0) return;
  convolution->out =
      wick_group_of(out, output == OF_INPUT, convolution->groups, output == OF_WEIGHT);
  wick_fill_real(call->cpu, out, 0);
  wick_convolve(call, convolution);
}

static wick_status backward_run(const wick_call *call) {
  const wick_tensor *gradient = wick_arg_tensor(call, WICK_BACKWARD_GRADIENT),
                    *input = wick_arg_tensor(call, WICK_BACKWARD_FORWARD + WICK_CONV_INPUT),
                    *weight = wick_arg_tensor(call, WICK_BACKWARD_FORWARD + WICK_CONV_WEIGHT);
  bool is_transposed = wick_arg_int(call, WICK_BACKWARD_FORWARD + WICK_CONV_TRANSPOSED);
  int64_t groups = wick_arg_int(call, WICK_BACKWARD_FORWARD + WICK_CONV_GROUPS);
  wick_convolution convolution = {.input = wick_group_of(gradient, 1, groups, false),
                                  .weight = wick_group_of(weight, 0, groups, !is_transposed),
                                  .groups = groups,
                                  .is_transposed = !is_transposed};
  WICK_TRY(wick_backward_window(call, &convolution.window, &convolution.out.tensor));
  convolve_into(call, OF_INPUT, &convolution);

  // Images and channels change places, and so do strides and dilations.
  convolution.input = wick_group_of(is_transposed ? gradient : input, 1, groups, true);
  convolution.weight = wick_group_of(is_transposed ? input : gradient, 1, groups, true);
  convolution.is_transposed = false;
  for (wick_axis *axis = convolution.window.axes; axis < convolution.window.axes + 3; axis++) {
    int64_t stride = axis->stride;
    axis->stride = axis->dilation;
    axis->dilation = stride;
  }
  convolve_into(call, OF_WEIGHT, &convolution);

  int64_t channels = wick_numel(wick_out(call, OF_BIAS));
  return wick_run_parallel(call, channels, 5 * wick_numel(gradient) / wick_max(channels, 1),
                           sum_channels, call);
}

const wick_op wick_op_convolution_backward = {.names = {"aten::convolution_backward.out"},
                                              .signature = "TTTlLLLBLIL",
                                              .extra_outputs = 2,
                                              .widens = true,
                                              .shape = backward_shape,
                                              .scratch_size = wick_convolve_scratch,
                                              .run = backward_run};
