// A 2-D convolution without groups, which quantizes its channels-last input while running. A worker
// gathers and quantizes the windows of one block of output pixels at a time.
#include <string.h>

#include "backends/cpu/layers/blockwise_gemm.h"
#include "backends/cpu/layers/quantize_rows.h"

typedef struct window_product {
  wick_blockwise_gemm product;  // first, so that gather_rows finds the rest
  wick_window window;
  wick_row_quantizer quantizer;
} window_product;

static void gather_window(const wick_window *window, const float *image, int64_t channels,
                          wick_taps down, wick_taps across, float *room) {
  const wick_axis *y = &window->axes[1], *x = &window->axes[2];
  int64_t run = x->dilation == 1 ? across.end - across.first : 1, taps = y->kernel * x->kernel;
  if ((down.end - down.first) * (across.end - across.first) != taps)
    memset(room, 0, (size_t)(taps * channels) * sizeof(float));
  for (int64_t i = down.first; i < down.end; i++) {
    int64_t first = (down.origin + i * y->dilation) * x->input + across.origin;
    for (int64_t j = across.first; j < across.end; j += run) {
      memcpy(room + (i * x->kernel + j) * channels, image + (first + j * x->dilation) * channels,
             (size_t)(run * channels) * sizeof(float));
    }
  }
}

static void gather_rows(const wick_blockwise_gemm *product, int64_t row, int64_t rows, float *room,
                        char *to, int64_t stride) {
  const window_product *self = (const window_product *)product;
  const wick_tensor *input = wick_arg_tensor(product->call, WICK_LAYER_INPUT);
  const wick_axis *y = &self->window.axes[1], *x = &self->window.axes[2];
  wick_row_quantizer quantizer = self->quantizer;
  for (int64_t end = row + rows, channels = input->sizes[1]; row < end;) {
    int64_t line = row / x->output;
    const float *image = wick_at(input, line / y->output * y->input * x->input * channels);
    wick_taps down = wick_axis_taps(y, line % y->output);
    for (int64_t at = row % x->output; at < x->output && row < end; at++, row++, to += stride) {
      gather_window(&self->window, image, channels, down, wick_axis_taps(x, at), room);
      wick_quantize_row(&quantizer, row, room, room, to);
    }
  }
}

static wick_blockwise_gemm conv_product(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  return (wick_blockwise_gemm){.call = call,
                               .layers = {wick_blockwise_layer_of(call, 0)},
                               .count = 1,
                               .rows = wick_numel(out) / out->sizes[1],
                               .make_rows = gather_rows};
}

static int64_t blockwise_conv_scratch(const wick_call *call) {
  wick_blockwise_gemm product = conv_product(call);
  return wick_blockwise_scratch_size(&product);
}

static wick_status blockwise_conv_run(const wick_call *call) {
  window_product self = {.product = conv_product(call), .window = wick_layer_window(call)};
  self.quantizer.rule = wick_layer_row_rule(&self.product.layers->common);
  WICK_TRY(wick_row_quantizer_read(call, WICK_LAYER_INPUT_SCALES, self.product.rows, true,
                                   &self.quantizer));
  wick_blockwise_run(&self.product);
  return WICK_OK;
}

const wick_op wick_op_blockwise_conv = {.names = {"wick::blockwise_conv"},
                                        WICK_SINGLE_LAYER,
                                        .layouts = WICK_CONV_LAYOUTS,
                                        .shape = wick_layer_conv_shape,
                                        WICK_BLOCKWISE_PACKING,
                                        .scratch_size = blockwise_conv_scratch,
                                        .multiplies = wick_layer_conv_multiplies,
                                        .run = blockwise_conv_run};
