// wick::rescale_channels(x, scales, biases) is a rescale with a scale and a bias
// for each channel, as kernels/q8/requantize.h takes them: a batch norm between quantized tensors.
#include "ops/q8/elementwise.h"

enum { X, SCALES, BIASES };
enum { BLOCK_ROWS = 16 };

static wick_status channels_shape(const wick_call *call) {
  const wick_tensor *x = wick_arg_tensor(call, X);
  int64_t channels = ((const wick_q8_attributes *)call->step->attributes)->channels;
  WICK_REQUIRE(call, x->sizes[1] == channels,
               "the input has %" PRId64 " channels, but the weight needs %" PRId64, x->sizes[1],
               channels);
  *wick_out(call, 0) = *x;
  wick_tensor_set_channels_last(wick_out(call, 0));
  return WICK_OK;
}

static void rescale_pixels(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const wick_call *call = context;
  const wick_tensor *out = wick_out(call, 0);
  wick_requantize requantize = wick_q8_job(call);
  requantize.columns = requantize.x.stride = requantize.y.stride = out->sizes[1];
  requantize.scales = wick_arg_tensor(call, SCALES)->data;
  requantize.biases = wick_arg_tensor(call, BIASES)->data;
  for (int64_t row = begin; row < end; row += BLOCK_ROWS) {
    requantize.rows = wick_min(end - row, BLOCK_ROWS);
    requantize.x.data = wick_at(wick_arg_tensor(call, X), row * requantize.columns);
    requantize.y.data = wick_at(out, row * requantize.columns);
    wick_requantize_rows[call->cpu->isa](&requantize);
  }
}

static wick_status channels_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  return wick_run_parallel(call, wick_numel(out) / out->sizes[1], 1 + out->sizes[1] / 2,
                           rescale_pixels, call);
}

const wick_op wick_op_rescale_channels = {.names = {"wick::rescale_channels"},
                                          .signature = "TTT",
                                          .attribute_size = sizeof(wick_q8_attributes),
                                          .layouts = "L",
                                          .overwrites = 1 << X,
                                          .shape = channels_shape,
                                          .run = channels_run};
