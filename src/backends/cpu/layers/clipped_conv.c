// A convolution most of whose window lies in its padding of zeros, as a widely dilated one does on
// a small map. Each tap is a GEMM over just the rectangle of outputs for which it meets the input.
// The weights must be finite, and are packed as for wick::conv. In an integer layer each tap must
// be a segment.
#include <string.h>

#include "backends/cpu/kernels/overlap_add.h"
#include "backends/cpu/layers/gemm.h"
#include "kernels/gemm/int8.h"

// The weights pass by once for each block, so blocks are large.
enum { MOST_PIXELS = 512, FEWEST_PIXELS = 96, WIDEST_PANEL = 64 };

typedef struct clipped_job {
  wick_layer layer;
  wick_window window;
  wick_layer_kernel kernel;
  wick_gemm_grid grid;  // of planes, and lines for rows
  // A worker's scratch holds a block's sums, as many for one tap, and a pixel of the padding.
  int64_t sum_words;
} clipped_job;

static void multiply_floats(const clipped_job *job, wick_gemm gemm, const char *a, const char *b) {
  const wick_cpu_context *cpu = job->layer.call->cpu;
  wick_product product = job->kernel.product;
  int64_t depth = gemm.depth, piece = wick_float_piece(cpu, product, depth);
  for (int64_t k = 0; k < depth; k += piece, gemm.partial = gemm.c) {
    gemm.depth = wick_min(depth - k, piece);
    gemm.prefetch_bytes = wick_segment_bytes(product, gemm.depth, gemm.columns);
    gemm.prefetch = (uintptr_t)b + (uintptr_t)gemm.prefetch_bytes;
    wick_product_run(cpu->isa, product, &gemm, a + k * job->kernel.a_size, b);
    b += gemm.prefetch_bytes;
  }
}

static void multiply_quantized(const clipped_job *job, const wick_gemm *gemm, const void *a,
                               const void *weights, const int32_t *start) {
  int64_t size = job->kernel.a_size,
          bytes = gemm->depth * gemm->columns * (job->kernel.is_narrow ? 1 : size);
  wick_int8_kernels[job->layer.call->cpu->dot]->run(
      &(wick_int8_gemm){.rows = gemm->rows,
                        .width = gemm->columns,
                        .a = a,
                        .a_stride = gemm->a_stride * size,
                        .line = gemm->line,
                        .line_gap = gemm->line_gap * size,
                        .depth = gemm->depth * size,
                        .segments = 1,
                        .passes = 1,
                        .b = weights,
                        .is_narrow = job->kernel.is_narrow,
                        .start = start,
                        .c = (int32_t *)gemm->c,
                        .c_stride = gemm->columns,
                        .prefetch = (uintptr_t)weights + (uintptr_t)bytes,
                        .prefetch_bytes = bytes});
}

// An integer layer's padding is its zero point. What a tap makes of that is added to the `base` of
// every output, and the tap's `start` takes it off again where it meets the input.
static void move_padding(const clipped_job *job, const wick_gemm_block *block, const void *weights,
                         int32_t *base, int32_t *start) {
  int64_t depth = job->layer.weight->sizes[1],
          width = wick_round_up(block->columns, job->kernel.lanes);
  float *products = (float *)block->scratch + job->sum_words;
  void *pixel = memset(products + job->sum_words, job->layer.params->input_zero,
                       (size_t)(depth * job->kernel.a_size));
  multiply_quantized(job, &(wick_gemm){.rows = 1, .columns = width, .depth = depth, .c = products},
                     pixel, weights, NULL);
  for (int64_t i = 0; i < width; i++) {
    uint32_t term = ((const uint32_t *)products)[i];
    base[i] = (int32_t)((uint32_t)base[i] + term);
    start[i] = (int32_t)(0 - term);
  }
}

static void add_sums(const clipped_job *job, wick_overlap_add add) {
  add.dtype = job->layer.params->types.sum;
  wick_overlap_add_rows[job->layer.call->cpu->isa](&add);
}

// Adds what one tap gives to a block. `plane` begins at the group's first channel.
static void add_tap(const clipped_job *job, const wick_gemm_block *block, const char *plane,
                    int64_t tap_y, int64_t tap_x, const void *weights, const int32_t *start) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  wick_positions down = wick_axis_positions(y, tap_y, 0, y->input),
                 across = wick_axis_positions(x, tap_x, 0, x->input);
  int64_t first = wick_max(down.first, block->row),
          end = wick_min(down.end, block->row + block->rows);
  int64_t pixels = across.end - across.first, depth = job->layer.weight->sizes[1];
  if (first >= end || pixels == 0) return;
  int64_t channels = depth * job->layer.groups,
          width = wick_round_up(block->columns, job->kernel.lanes);
  float *sums = block->scratch, *products = sums + job->sum_words;
  wick_gemm gemm = {.rows = (end - first) * pixels,
                    .columns = width,
                    .a_stride = x->stride * channels,
                    .line = pixels,
                    .line_gap = (y->stride * x->input - pixels * x->stride) * channels,
                    .depth = depth,
                    .segments = 1,
                    .c = products,
                    .c_stride = width,
                    WICK_GEMM_UNCLAMPED};
  plane +=
      ((down.origin + first * y->stride) * x->input + across.origin + across.first * x->stride) *
      channels * job->kernel.a_size;
  if (job->layer.is_integer) {
    multiply_quantized(job, &gemm, plane, weights, start);
  } else {
    multiply_floats(job, gemm, plane, weights);
  }
  add_sums(job,
           (wick_overlap_add){.rows = end - first,
                              .columns = pixels * width,
                              .x = products,
                              .y = sums + ((first - block->row) * x->output + across.first) * width,
                              .x_stride = pixels * width,
                              .y_stride = x->output * width});
}

static void convolve_block(const void *context, const wick_gemm_block *block) {
  const clipped_job *job = context;
  const wick_layer *layer = &job->layer;
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *input = wick_arg_tensor(layer->call, WICK_LAYER_INPUT),
                    *out = wick_out(layer->call, 0);
  int64_t depth = layer->weight->sizes[1], width = wick_round_up(block->columns, job->kernel.lanes);
  int64_t pixels = block->rows * x->output, taps = z->kernel * y->kernel * x->kernel;
  int64_t words = wick_ceil_div(depth * job->kernel.a_size, 4);
  const float *panel = (const float *)layer->call->step->packed +
                       block->group * (wick_gemm_packed_size(layer) / layer->groups) +
                       block->column * wick_panel_rows(&job->kernel, taps * words);
  const char *weights = (const char *)(panel + job->kernel.header_rows * width);
  int32_t base[WIDEST_PANEL], start[WIDEST_PANEL];
  if (layer->is_integer) memcpy(base, panel, (size_t)width * sizeof *base);
  float *sums = memset(block->scratch, 0, (size_t)(pixels * width) * sizeof(float));
  wick_taps planes = wick_axis_taps(z, block->batch % z->output);
  for (int64_t tap = 0; tap < taps;
       tap++, weights += words * width * (job->kernel.is_narrow ? 2 : 4)) {
    if (layer->is_integer) move_padding(job, block, weights, base, start);
    int64_t tap_z = tap / x->kernel % z->kernel;
    if (tap_z < planes.first || tap_z >= planes.end) continue;
    int64_t plane = block->batch / z->output * z->input + planes.origin + tap_z * z->dilation;
    add_tap(job, block,
            wick_at(input, (plane * y->input * x->input * layer->groups + block->group) * depth),
            tap / x->kernel / z->kernel, tap % x->kernel, weights, start);
  }
  int64_t channel = block->group * job->grid.columns[0] + block->column,
          stride = wick_pixel_stride(out);
  int64_t at = (block->batch * y->output + block->row) * x->output * stride + channel;
  if (layer->is_integer)
    add_sums(job, (wick_overlap_add){
                      .rows = pixels, .columns = width, .x = base, .y = sums, .y_stride = width});
  wick_requantize epilogue = wick_layer_epilogue(layer);
  epilogue.rows = pixels, epilogue.columns = block->columns;
  epilogue.x.data = sums, epilogue.x.stride = width;
  epilogue.y.data = wick_at(out, at), epilogue.y.stride = epilogue.addend.stride = stride;
  if (layer->residual) epilogue.addend.data = wick_at(layer->residual, at);
  if (layer->is_integer) {
    epilogue.scales = panel + WICK_INT8_SCALE_ROW * width;
    epilogue.biases = panel + WICK_INT8_BIAS_ROW * width;
    wick_run_epilogue(layer->call->cpu->isa, &epilogue, &layer->activation, channel);
  } else {
    epilogue.params.scale = 1;
    epilogue.scales = job->kernel.product == WICK_PRODUCT_F32 ? NULL : panel + width;
    epilogue.biases = panel;
    wick_run_float_epilogue(layer->call->cpu->isa, &epilogue, &layer->activation, channel);
  }
}

static clipped_job describe(const wick_call *call) {
  clipped_job job = {.layer = wick_layer_of(call, 0), .window = wick_layer_window(call)};
  job.kernel = wick_layer_kernel_of(&job.layer);
  int64_t width = job.window.axes[2].output;
  job.grid = (wick_gemm_grid){call,
                              .batch = wick_out(call, 0)->sizes[0] * job.window.axes[0].output,
                              .rows = job.window.axes[1].output,
                              .groups = job.layer.groups,
                              .columns = {job.layer.weight->sizes[0] / job.layer.groups},
                              .block_columns = job.kernel.panel_width,
                              .visit = convolve_block};
  wick_gemm_cut_rows(
      &job.grid,
      &(wick_gemm_blocking){wick_max(MOST_PIXELS / width, 1),
                            .fewest_rows = wick_ceil_div(FEWEST_PIXELS, width),
                            .enough_shares = 8 * wick_workers(call), .shares_columns = true});
  int64_t pixels = wick_sizes_may_shrink(call)
                       ? wick_min(job.grid.rows * width, wick_max(MOST_PIXELS, width))
                       : job.grid.block_rows * width;
  job.sum_words = pixels * job.kernel.panel_width;
  job.grid.scratch_bytes =
      2 * job.sum_words * (int64_t)sizeof(float) + job.layer.weight->sizes[1] * job.kernel.a_size;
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
  wick_gemm_run(&job.grid,
                clipped_multiplies(call) / (8 / job.kernel.a_size * job.kernel.lanes * tasks),
                &job);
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
