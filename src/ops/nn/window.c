#include "ops/nn/window.h"

static wick_status read_values(const wick_call *call, int arg, int first, int count,
                               const char *what, int rank, int64_t lowest, int64_t values[3]) {
  WICK_REQUIRE(call, count == 1 || count == rank, "%s has %d values, but needs 1 or %d", what,
               count, rank);
  for (int i = 0; i < rank; i++) {
    int64_t value = wick_arg_int_at(call, arg, first + (count == 1 ? 0 : i));
    WICK_REQUIRE(call, value >= lowest && value <= WICK_MAX_SIZE,
                 "%s is %" PRId64 ", but must lie from %" PRId64 " to 2^31 - 1", what, value,
                 lowest);
    values[3 - rank + i] = value;
  }
  return WICK_OK;
}

wick_status wick_window_list(const wick_call *call, int arg, const char *what, int rank,
                             int64_t lowest, int64_t values[3]) {
  if (arg < 0 || wick_arg_length(call, arg) == 0) return WICK_OK;
  return read_values(call, arg, 0, wick_arg_length(call, arg), what, rank, lowest, values);
}

wick_status wick_window_read(const wick_call *call, wick_window_args args, int rank,
                             const wick_tensor *input, const wick_tensor *weight,
                             wick_window *window) {
  int64_t kernel[3] = {1, 1, 1}, stride[3] = {1, 1, 1}, dilation[3] = {1, 1, 1}, before[3] = {0},
          after[3] = {0};
  for (int i = -rank; i < 0; i++) kernel[3 + i] = weight ? wick_size(weight, i) : 0;
  WICK_TRY(wick_window_list(call, args.kernel, "the kernel size", rank, 1, kernel));
  WICK_REQUIRE(call, kernel[0] && kernel[1] && kernel[2], "the kernel is empty");
  WICK_TRY(wick_window_list(call, args.kernel, "the kernel size", rank, 1,
                            stride));  // pooling's default
  WICK_TRY(wick_window_list(call, args.stride, "the stride", rank, 1, stride));
  WICK_TRY(wick_window_list(call, args.dilation, "the dilation", rank, 1, dilation));
  if (args.padding >= 0 && wick_arg_length(call, args.padding) == 2 * rank) {
    WICK_TRY(read_values(call, args.padding, 0, rank, "the padding", rank, 0, before));
    WICK_TRY(read_values(call, args.padding, rank, rank, "the padding", rank, 0, after));
  } else {
    WICK_TRY(wick_window_list(call, args.padding, "the padding", rank, 0, before));
    WICK_TRY(wick_window_list(call, args.padding, "the padding", rank, 0, after));
  }
  window->rank = rank;
  for (int i = 0; i < 3; i++) {
    window->axes[i] = (wick_axis){.input = i < 3 - rank ? 1 : wick_size(input, i - 3),
                                  .output = 1,
                                  .kernel = kernel[i],
                                  .stride = stride[i],
                                  .dilation = dilation[i],
                                  .pad_before = before[i],
                                  .pad_after = after[i]};
  }
  return WICK_OK;
}

wick_status wick_window_fit(const wick_call *call, bool rounds_up, wick_window *window,
                            wick_tensor *out) {
  for (int i = 3 - window->rank; i < 3; i++) {
    wick_axis *axis = &window->axes[i];
    int64_t padded = axis->input + axis->pad_before + axis->pad_after;
    int64_t reach = axis->dilation * (axis->kernel - 1) + 1;
    int64_t slack = padded - reach + (rounds_up ? axis->stride - 1 : 0);
    WICK_REQUIRE(call, slack >= 0,
                 "a window of %" PRId64 " is larger than the padded input of %" PRId64, reach,
                 padded);
    axis->output = slack / axis->stride + 1;
    // A last window that would begin past the input is left out.
    if (rounds_up && (axis->output - 1) * axis->stride >= axis->input + axis->pad_before)
      axis->output--;
    out->sizes[out->rank - 3 + i] = axis->output;
  }
  return WICK_OK;
}

wick_status wick_window_fit_transposed(const wick_call *call, const int64_t extra[3],
                                       wick_window *window, wick_tensor *out) {
  for (int i = 3 - window->rank; i < 3; i++) {
    wick_axis *axis = &window->axes[i];
    WICK_REQUIRE(call, extra[i] < wick_max(axis->stride, axis->dilation),
                 "the output padding must be less than the stride or the dilation");
    axis->output = wick_size_mul(wick_max(axis->input - 1, 0), axis->stride) +
                   wick_size_mul(axis->dilation, axis->kernel - 1) + 1 + extra[i] -
                   axis->pad_before - axis->pad_after;
    WICK_REQUIRE(call, axis->input > 0 && axis->output > 0, "the padding leaves no output");
    out->sizes[out->rank - 3 + i] = axis->output;
  }
  return WICK_OK;
}

double wick_window_share_inside(const wick_window *window) {
  double share = 1;
  for (const wick_axis *axis = window->axes; axis < window->axes + 3; axis++) {
    int64_t inside = 0;
    for (int64_t tap = 0; tap < axis->kernel; tap++) {
      wick_positions positions = wick_axis_positions(axis, tap, 0, axis->input);
      inside += positions.end - positions.first;
    }
    share *= (double)inside / (double)(axis->kernel * axis->output);
  }
  return share;
}

wick_tensor wick_window_tensor(const wick_tensor *t, int rank) {
  wick_tensor full = *t;
  if (t->rank == rank + 1) wick_tensor_insert_dim(&full, 0, 1, 0);
  while (full.rank < 5) wick_tensor_insert_dim(&full, 2, 1, 0);
  return full;
}
