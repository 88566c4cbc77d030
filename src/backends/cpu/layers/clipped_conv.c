// A float32 convolution most of whose window lies in its padding of zeros, as a widely dilated one
// does on a small map. Each tap is a GEMM over just the rectangle of outputs for which it meets the
// input. The weights must be finite, and are packed as for wick::conv.
#include <string.h>

#include "backends/cpu/layers/gemm.h"

// The weights pass by once for each block, so blocks are large.
enum { MOST_PIXELS = 512, FEWEST_PIXELS = 96 };

typedef struct clipped_job {
  wick_layer layer;
  wick_window window;
  const wick_gemm_kernel *kernel;
  wick_gemm_grid grid;  // of planes, and lines for rows
  int64_t sum_floats;   // a worker's scratch holds a block's sums, and as many for one tap
} clipped_job;

// Adds what one tap gives to a block. `plane` begins at the group's first channel.
static void add_tap(const clipped_job *job, const wick_gemm_block *block, const float *plane,
                    int64_t tap_y, int64_t tap_x, const float *weights) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  wick_positions down = wick_axis_positions(y, tap_y, 0, y->input),
                 across = wick_axis_positions(x, tap_x, 0, x->input);
  int64_t first = wick_max(down.first, block->row),
          end = wick_min(down.end, block->row + block->rows);
  int64_t pixels = across.end - across.first, depth = job->layer.weight->sizes[1];
  if (first >= end || pixels == 0) return;
  int64_t channels = depth * job->layer.groups,
          width = wick_round_up(block->columns, job->kernel->lanes);
  float *sums = block->scratch, *products = sums + job->sum_floats;
  wick_gemm gemm = {.rows = (end - first) * pixels,
                    .columns = width,
                    .a_stride = x->stride * channels,
                    .line = pixels,
                    .line_gap = (y->stride * x->input - pixels * x->stride) * channels,
                    .segments = 1,
                    .c = products,
                    .c_stride = width,
                    WICK_GEMM_UNCLAMPED};
  plane +=
      ((down.origin + first * y->stride) * x->input + across.origin + across.first * x->stride) *
      channels;
  int64_t piece = wick_ceil_div(depth, wick_ceil_div(depth, job->kernel->block_depth));
  for (int64_t k = 0; k < depth; k += piece, gemm.partial = products) {
    gemm.a = plane + k;
    gemm.b = weights + k * width;
    gemm.depth = wick_min(depth - k, piece);
    gemm.prefetch_bytes = gemm.depth * width * (int64_t)sizeof(float);
    gemm.prefetch = (uintptr_t)gemm.b + (uintptr_t)gemm.prefetch_bytes;
    job->kernel->run(&gemm);
  }
  for (int64_t line = first; line < end; line++, products += pixels * width) {
    float *to = sums + ((line - block->row) * x->output + across.first) * width;
    wick_f32_binary[job->layer.call->cpu->isa](WICK_BINARY_ADD, pixels * width, to, products, to);
  }
}

static void convolve_block(const void *context, const wick_gemm_block *block) {
  const clipped_job *job = context;
  const wick_layer *layer = &job->layer;
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *input = wick_arg_tensor(layer->call, WICK_LAYER_INPUT),
                    *out = wick_out(layer->call, 0);
  int64_t depth = layer->weight->sizes[1],
          width = wick_round_up(block->columns, job->kernel->lanes);
  int64_t pixels = block->rows * x->output, taps = z->kernel * y->kernel * x->kernel;
  const float *bias = (const float *)layer->call->step->packed +
                      block->group * (wick_gemm_packed_size(layer) / layer->groups) +
                      block->column * (1 + taps * depth);
  float *sums = memset(block->scratch, 0, (size_t)(pixels * width) * sizeof(float));
  wick_taps planes = wick_axis_taps(z, block->batch % z->output);
  for (int64_t tap = 0; tap < taps; tap++) {
    int64_t tap_z = tap / x->kernel % z->kernel;
    if (tap_z < planes.first || tap_z >= planes.end) continue;
    int64_t plane = block->batch / z->output * z->input + planes.origin + tap_z * z->dilation;
    add_tap(job, block,
            wick_at(input, (plane * y->input * x->input * layer->groups + block->group) * depth),
            tap / x->kernel / z->kernel, tap % x->kernel, bias + (1 + tap * depth) * width);
  }
  int64_t channel = block->group * job->grid.columns[0] + block->column,
          stride = wick_pixel_stride(out);
  int64_t at = (block->batch * y->output + block->row) * x->output * stride + channel;
  for (int64_t i = 0; i < pixels; i++)
    wick_f32_binary[layer->call->cpu->isa](WICK_BINARY_ADD, width, sums + i * width, bias,
                                           sums + i * width);
  wick_requantize epilogue = {
      .rows = pixels,
      .columns = block->columns,
      .x = {sums, width, WICK_FLOAT32},
      .y = {wick_at(out, at), stride, WICK_FLOAT32},
      .addend = {layer->residual ? wick_at(layer->residual, at) : NULL, stride, WICK_FLOAT32},
      .params = {.scale = 1, .min = layer->activation.min, .max = layer->activation.max}};
  wick_run_epilogue(layer->call->cpu->isa, &epilogue, &layer->activation, channel);
}

static clipped_job describe(const wick_call *call) {
  clipped_job job = {wick_layer_of(call, 0), wick_layer_window(call),
                     .kernel = wick_f32_gemm[call->cpu->isa]};
  int64_t width = job.window.axes[2].output;
  job.grid = (wick_gemm_grid){call,
                              .batch = wick_out(call, 0)->sizes[0] * job.window.axes[0].output,
                              .rows = job.window.axes[1].output,
                              .groups = job.layer.groups,
                              .columns = {job.layer.weight->sizes[0] / job.layer.groups},
                              .block_columns = job.kernel->panel_width,
                              .visit = convolve_block};
  wick_gemm_cut_rows(
      &job.grid,
      &(wick_gemm_blocking){wick_max(MOST_PIXELS / width, 1),
                            .fewest_rows = wick_ceil_div(FEWEST_PIXELS, width),
                            .enough_shares = 8 * wick_workers(call), .shares_columns = true});
  int64_t pixels = wick_sizes_may_shrink(call)
                       ? wick_min(job.grid.rows * width, wick_max(MOST_PIXELS, width))
                       : job.grid.block_rows * width;
  job.sum_floats = pixels * job.kernel->panel_width;
  job.grid.scratch_bytes = 2 * job.sum_floats * (int64_t)sizeof(float);
  return job;
}

static int64_t clipped_scratch_size(const wick_call *call) {
  clipped_job job = describe(call);
  return wick_gemm_scratch_size(&job.grid);
}

static int64_t clipped_multiplies(const wick_call *call) {
  wick_window window = wick_layer_window(call);
  return (int64_t)(wick_window_share_inside(&window) * (double)wick_layer_conv_multiplies(call));
}

static wick_status clipped_run(const wick_call *call) {
  clipped_job job = describe(call);
  int64_t tasks = job.grid.batch * job.grid.row_blocks * wick_gemm_column_blocks(&job.grid);
  wick_gemm_run(&job.grid, clipped_multiplies(call) / (2 * job.kernel->lanes * tasks), &job);
  return WICK_OK;
}

const wick_op wick_op_clipped_conv = {.names = {"wick::clipped_conv"},
                                      WICK_SINGLE_LAYER,
                                      .layouts = WICK_CONV_LAYOUTS,
                                      .writes_part = wick_layer_writes_part,
                                      .shape = wick_layer_conv_shape,
                                      WICK_GEMM_PACKING,
                                      .scratch_size = clipped_scratch_size,
                                      .multiplies = clipped_multiplies,
                                      .run = clipped_run};
