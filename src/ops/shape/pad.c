// Padding with a constant. The list gives (before, after) from the last dimension backwards, and a
// negative amount crops.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

enum { SMALL_ELEMENTS = 4096 };  // quicker to fill whole than border by border

static wick_status pad_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = wick_out(call, 0);
  int length = wick_arg_length(call, 1);
  *out = *input;
  WICK_REQUIRE(call, length % 2 == 0 && length / 2 <= out->rank,
               "%d amounts of padding do not fit a tensor of rank %d", length, out->rank);
  for (int i = 0; i < length; i++) {
    int dim = out->rank - 1 - i / 2;
    int64_t amount = wick_arg_int_at(call, 1, i);
    WICK_REQUIRE(call, amount >= -input->sizes[dim] && amount <= WICK_MAX_SIZE,
                 "padding of %" PRId64 " does not fit dimension %d of %s", amount, dim,
                 wick_shape(input).text);
    out->sizes[dim] += amount;
  }
  wick_element value;
  return wick_cast_scalar(call, 2, out->dtype, &value);
}

static wick_status pad_run(const wick_call *call) {
  wick_tensor from = *wick_arg_tensor(call, 0), to = *wick_out(call, 0);
  wick_element value;
  WICK_TRY(wick_cast_scalar(call, 2, to.dtype, &value));
  bool is_small = wick_numel(&to) <= SMALL_ELEMENTS;
  if (is_small) wick_fill(call->cpu, &to, &value);
  for (int i = wick_arg_length(call, 1) - 2; i >= 0; i -= 2) {
    int dim = to.rank - 1 - i / 2;
    int64_t before = wick_arg_int_at(call, 1, i), size = to.sizes[dim];
    int64_t start = wick_clamp(before, 0, size),
            end = wick_clamp(before + from.sizes[dim], start, size);
    for (int side = 0; side < 2 && !is_small; side++) {
      wick_tensor border = wick_narrow(&to, dim, side ? end : 0, side ? size - end : start);
      wick_fill(call->cpu, &border, &value);
    }
    to = wick_narrow(&to, dim, start, end - start);
    from = wick_narrow(&from, dim, start - before, end - start);
  }
  wick_copy(call->cpu, &to, &from);
  return WICK_OK;
}

const wick_op wick_op_pad = {
    .names = {"aten::constant_pad_nd.out"}, .signature = "TLS", .shape = pad_shape, .run = pad_run};

static wick_status pad_channels_last_shape(const wick_call *call) {
  WICK_TRY(pad_shape(call));
  wick_tensor_set_channels_last(wick_out(call, 0));
  return WICK_OK;
}

// Pads a convolution's input and changes its layout in one pass.
const wick_op wick_op_pad_channels_last = {.names = {"wick::pad_channels_last"},
                                           .signature = "TLS",
                                           .shape = pad_channels_last_shape,
                                           .run = pad_run};
