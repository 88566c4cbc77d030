// A transposed 2-D convolution without groups or dilation.
//
// Outputs whose positions leave the same remainders by the strides, one phase, meet the same taps
// of the filter, and are an ordinary convolution with those taps in reverse. The input must come
// with a margin of ceil(kernel / stride) zeros on each side, or none along an axis whose kernel is
// the stride and that has no output padding. The filter may not be smaller than the stride.
#include "backends/cpu/layers/gemm.h"

enum { BLOCK_PIXELS = 96 };

int64_t wick_transposed_margin(const wick_layer *layer, int dim) {
  const wick_layer_axis *axis = &layer->params->axes[dim - 1];
  int64_t kernel = layer->weight->sizes[dim];
  return kernel == axis->stride && !axis->output_padding ? 0 : wick_ceil_div(kernel, axis->stride);
}

// The window is that over the input without its margins.
static wick_status describe(const wick_layer *layer, wick_tensor *out, wick_window *window) {
  *out = *wick_arg_tensor(layer->call, WICK_LAYER_INPUT);
  for (int d = 2; d < 4; d++) out->sizes[d] -= 2 * wick_transposed_margin(layer, d);
  return wick_layer_convolve(layer, out, window);
}

static wick_status transposed_shape(const wick_call *call) {
  wick_layer layer = wick_layer_of(call, 0);
  wick_window window;
  return describe(&layer, wick_out(call, 0), &window);
}

typedef struct transposed_job {
  wick_layer layer;
  wick_window window;
  int64_t phase_floats;  // each phase has room for the first one's, the largest, weights
  int64_t margin_y, margin_x;
} transposed_job;

static int64_t phase_count(const transposed_job *job) {
  return job->window.axes[1].stride * job->window.axes[2].stride;
}

// The layer of one phase, whose weight it keeps in `taps`.
static wick_layer phase_layer(const transposed_job *job, int64_t phase, wick_tensor *taps) {
  wick_layer layer = job->layer;
  *taps = *layer.weight;
  layer.weight = taps;
  for (int i = 2; i > 0; i--) {
    const wick_axis *axis = &job->window.axes[i];
    int64_t first = phase % axis->stride, count = wick_ceil_div(axis->kernel - first, axis->stride);
    if (taps->data)
      taps->data = wick_at(taps, (first + (count - 1) * axis->stride) * taps->strides[1 + i]);
    taps->sizes[1 + i] = count;
    taps->strides[1 + i] *= -axis->stride;
    phase /= axis->stride;
  }
  return layer;
}

static transposed_job describe_job(const wick_call *call) {
  transposed_job job = {.layer = wick_layer_of(call, 0)};
  wick_tensor taps, out;
  wick_window window;
  if (describe(&job.layer, &out, &window) != WICK_OK) return job;  // the shape rule says why
  job.window = window;
  wick_layer first = phase_layer(&job, 0, &taps);
  job.phase_floats = wick_gemm_packed_size(&first);
  job.margin_y = wick_transposed_margin(&job.layer, 2);
  job.margin_x = wick_transposed_margin(&job.layer, 3);
  return job;
}

static int64_t transposed_packed_size(const wick_call *call) {
  transposed_job job = describe_job(call);
  return phase_count(&job) * job.phase_floats * (int64_t)sizeof(float);
}

static void transposed_pack(const wick_call *call, void *packed) {
  transposed_job job = describe_job(call);
  for (int64_t phase = 0; phase < phase_count(&job); phase++) {
    wick_tensor taps;
    wick_layer layer = phase_layer(&job, phase, &taps);
    wick_gemm_pack(&layer, (float *)packed + phase * job.phase_floats);
  }
}

// Computes the outputs of one line that stand a stride apart from `first`, up to a block of them.
static void convolve_phase(const transposed_job *job, int64_t line, int64_t first) {
  const wick_call *call = job->layer.call;
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *input = wick_arg_tensor(call, WICK_LAYER_INPUT), *out = wick_out(call, 0);
  int64_t spread_y = line % y->output + y->pad_before, spread_x = first + x->pad_before;
  int64_t phase = spread_y % y->stride * x->stride + spread_x % x->stride,
          channels = input->sizes[1];
  wick_tensor taps;
  wick_layer layer = phase_layer(job, phase, &taps);
  int64_t top = spread_y / y->stride + job->margin_y - (taps.sizes[2] - 1);
  int64_t left = spread_x / x->stride + job->margin_x - (taps.sizes[3] - 1);
  int64_t pixels = wick_min(wick_ceil_div(x->output - first, x->stride), BLOCK_PIXELS),
          at = (line * x->output + first) * out->sizes[1];
  wick_layer_gemm product = wick_linear_gemm(
      &layer, (const float *)call->step->packed + phase * job->phase_floats, pixels,
      wick_at(input,
              ((line / y->output * input->sizes[2] + top) * input->sizes[3] + left) * channels),
      wick_at(out, at));
  wick_gemm *whole = &product.whole;
  whole->depth = taps.sizes[3] * channels;
  whole->segments = taps.sizes[2];
  whole->segment_stride = input->sizes[3] * channels;
  whole->c_stride *= x->stride;
  if (product.addend) product.addend = wick_at(layer.residual, at);
  wick_gemm_panels(&product, 0, pixels, 0, whole->columns, product.c);
}

static void convolve_block(const void *context, const wick_gemm_block *block) {
  const transposed_job *job = context;
  for (int64_t i = 0; i < wick_min(job->window.axes[2].stride, block->rows); i++)
    convolve_phase(job, block->batch, block->row + i);
}

static int64_t transposed_multiplies(const wick_call *call) {
  transposed_job job = describe_job(call);
  return wick_layer_conv_multiplies(call) / wick_max(phase_count(&job), 1);
}

static wick_status transposed_run(const wick_call *call) {
  transposed_job job = describe_job(call);
  const int64_t *sizes = wick_out(call, 0)->sizes;
  int64_t pixels = job.window.axes[2].stride * BLOCK_PIXELS;
  wick_gemm_grid grid = {call,
                         .batch = sizes[0] * sizes[2],
                         .rows = sizes[3],
                         .groups = 1,
                         .columns = {sizes[1]},
                         .block_columns = sizes[1],
                         .visit = convolve_block};
  wick_gemm_cut_rows(&grid, &(wick_gemm_blocking){pixels, .row_multiple = pixels});
  wick_gemm_run(&grid, transposed_multiplies(call) / (16 * grid.batch * grid.row_blocks), &job);
  return WICK_OK;
}

const wick_op wick_op_transposed_conv = {.names = {"wick::transposed_conv"},
                                         WICK_SINGLE_LAYER,
                                         .layouts = WICK_CONV_LAYOUTS,
                                         .writes_early = wick_gemm_writes_early,
                                         .shape = transposed_shape,
                                         .packed_size = transposed_packed_size,
                                         .pack = transposed_pack,
                                         .multiplies = transposed_multiplies,
                                         .run = transposed_run};
