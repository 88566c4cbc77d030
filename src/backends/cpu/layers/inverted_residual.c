// A depthwise layer, with the dense convolution that expands its input and the 1x1 one that
// projects its result, if it has them. The wide tensors between them are never stored: a worker
// keeps a ring of expanded rows, filters them, and projects a few rows at a time, all in its cache.
//
// In an integer block the ring holds quantized values as floats, and is filled from the input if
// nothing expands it.
//
// An extra output may take the mean of each of the result's channels, as for squeeze-and-excite.
#include <math.h>

#include "backends/cpu/layers/depthwise.h"
#include "backends/cpu/layers/gemm.h"
#include "kernels/image/pool.h"

enum { STEP_PIXELS = 96 };  // enough rows for the products' tiles

typedef struct block_job {
  const wick_call *call;
  wick_layer expand, filter, project;  // an absent one has no weight
  const float *filter_weights;
  wick_window expand_window, window;
  wick_layer_gemm expansion, projection;
  int64_t images, channels;
  // A task is one step of `step_lines` output lines, for one slice of the channels.
  int64_t slice, slices, steps, step_lines;
  int64_t ring_lines, ring_floats, sum_floats, worker_bytes;
  float *line_sums;  // [image][line][channel], or NULL
} block_job;

// A worker's scratch: the ring, a line of an integer filter's sums, and the filtered lines of a
// step.
typedef struct block_scratch {
  int64_t next_task, ring_end;  // the ring holds the lines before `ring_end`, if that task is next
  _Alignas(WICK_ALIGNMENT) float floats[];
} block_scratch;

// Of its layers, only the depthwise one has groups.
static wick_status read_layers(const wick_call *call, block_job *job, wick_tensor *result) {
  const wick_layer_group *group = call->step->attributes;
  int filter = group->layers[0].groups == 1;
  *job = (block_job){.call = call, .filter = wick_layer_of(call, filter)};
  if (filter > 0) job->expand = wick_layer_of(call, 0);
  if (filter + 1 < group->count) job->project = wick_layer_of(call, filter + 1);
  *result = *wick_arg_tensor(call, 0);
  if (job->expand.weight) WICK_TRY(wick_layer_convolve(&job->expand, result, &job->expand_window));
  WICK_TRY(wick_layer_convolve(&job->filter, result, &job->window));
  job->images = result->sizes[0];
  job->channels = result->sizes[1];
  wick_window pointwise;
  return job->project.weight ? wick_layer_convolve(&job->project, result, &pointwise) : WICK_OK;
}

static wick_status block_shape(const wick_call *call) {
  block_job job;
  WICK_TRY(read_layers(call, &job, wick_out(call, 0)));
  if (call->step->outs.count > 1) {
    *wick_out(call, 1) = (wick_tensor){
        .dtype = WICK_FLOAT32, .rank = 4, .sizes = {job.images, wick_out(call, 0)->sizes[1], 1, 1}};
  }
  return WICK_OK;
}

static int64_t product_floats(const wick_layer *layer) {
  return layer->weight ? wick_round_up(wick_gemm_packed_size(layer), WICK_ALIGNMENT / sizeof(float))
                       : 0;
}

// Workers share out the lines, and each computes the expanded lines at its borders again. In a
// small image that would be a large part, so there they share out the channels if they can.
static void divide_work(block_job *job) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t workers = wick_workers(job->call),
          width = wick_f32_gemm[job->call->cpu->isa]->panel_width;
  int64_t reach = (y->kernel - 1) * y->dilation + 1;
  bool slices =
      job->expand.weight && !job->project.weight && job->images * y->output < 4 * workers * reach;
  job->slice = slices ? wick_round_up(width, WICK_DEPTHWISE_CHANNEL_TILE) : job->channels;
  job->slices = wick_ceil_div(job->channels, job->slice);
  job->steps = wick_ceil_div(y->output, wick_max(STEP_PIXELS / wick_max(x->output, 1), 1));
  if (!slices && job->images == 1)
    job->steps = wick_min(wick_round_up(job->steps, workers), y->output);
  job->step_lines = wick_ceil_div(y->output, wick_max(job->steps, 1));
  job->ring_lines = job->expand.weight || job->filter.is_integer
                        ? wick_min((job->step_lines - 1) * y->stride + reach, y->input)
                        : 0;
  int64_t pixel = wick_round_up(job->slice, WICK_DEPTHWISE_CHANNEL_TILE);
  job->ring_floats = job->ring_lines * x->input * pixel;
  job->sum_floats = job->filter.is_integer ? x->output * pixel : 0;
  int64_t filtered_floats = job->project.weight ? job->step_lines * x->output * pixel : 0;
  job->worker_bytes =
      (int64_t)sizeof(block_scratch) +
      (job->ring_floats + job->sum_floats + filtered_floats) * (int64_t)sizeof(float);
}

static block_job describe(const wick_call *call) {
  block_job job;
  wick_tensor result;
  if (read_layers(call, &job, &result) == WICK_OK) divide_work(&job);  // as the shape rule found
  return job;
}

static int64_t block_packed_size(const wick_call *call) {
  block_job job = describe(call);
  return (product_floats(&job.expand) + wick_depthwise_packed_size(&job.filter) +
          product_floats(&job.project)) *
         (int64_t)sizeof(float);
}

static void block_pack(const wick_call *call, void *packed) {
  block_job job = describe(call);
  float *filter = (float *)packed + product_floats(&job.expand);
  if (job.expand.weight) wick_gemm_pack(&job.expand, packed);
  wick_depthwise_pack(&job.filter, filter);
  if (job.project.weight)
    wick_gemm_pack(&job.project, filter + wick_depthwise_packed_size(&job.filter));
}

static int64_t block_scratch_size(const wick_call *call) {
  block_job job = describe(call);
  int64_t sum_floats =
      call->step->outs.count > 1 ? wick_numel(wick_out(call, 1)) * job.window.axes[1].output : 0;
  return wick_scratch_per_worker(call, job.worker_bytes) + sum_floats * (int64_t)sizeof(float);
}

// One task's part of the work.
typedef struct block_part {
  int64_t image, channel, channels, line, line_end;
  int64_t pixel;  // floats from pixel to pixel in the scratch
  float *ring;
  char *filtered;
} block_part;

static void widen_lines(const block_job *job, const block_part *part, int64_t line, int64_t lines,
                        float *to) {
  const wick_tensor *input = wick_arg_tensor(job->call, 0);
  int64_t width = input->sizes[3], first = (part->image * input->sizes[2] + line) * width;
  wick_requantize widening = {
      .rows = lines * width,
      .columns = job->channels,
      .x = {wick_at(input, first * job->channels), job->channels, input->dtype},
      .y = {to, part->pixel, WICK_FLOAT32},
      .params = {
          .x_zero = job->filter.params->input_zero, .scale = 1, .min = -INFINITY, .max = INFINITY}};
  wick_requantize_rows[job->call->cpu->isa](&widening);
}

static void fill_ring(const block_job *job, const block_part *part, int64_t line, int64_t end) {
  int64_t width = job->window.axes[2].input;
  wick_layer_gemm product = job->expansion;
  if (job->expand.weight) wick_gemm_select(&product, &product.images, part->image);
  product.whole.c_stride = part->pixel;
  for (int64_t lines = 0; line < end; line += lines) {
    int64_t slot = line % job->ring_lines;
    float *to = part->ring + slot * width * part->pixel;
    lines = wick_min(end - line, job->ring_lines - slot);
    if (job->expand.weight) {
      wick_gemm_panels(&product, line * width, lines * width, part->channel,
                       part->channel + part->channels, to);
    } else {
      widen_lines(job, part, line, lines, to);
    }
  }
}

static void add_up(wick_isa isa, int64_t count, int64_t stride, int64_t channels, int64_t divisor,
                   const float *x, float *y) {
  wick_pool_window window = {.channels = channels,
                             .rows = 1,
                             .columns = count,
                             .column_stride = stride,
                             .divisor = (float)divisor};
  wick_f32_pool[isa](&window, x, y);
}

static void filter_lines(const block_job *job, const block_part *part) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *input = wick_arg_tensor(job->call, 0), *out = wick_out(job->call, 0);
  wick_depthwise row;
  wick_depthwise_begin(&job->filter, job->filter_weights, x, part->channel, part->channels, &row);
  row.input_stride = job->ring_lines ? part->pixel : job->channels;
  int64_t stride = job->project.weight ? part->pixel : job->channels;
  int64_t line_bytes = x->output * stride * wick_dtypes[job->filter.params->types.output].size;
  char *to = job->project.weight
                 ? part->filtered
                 : wick_at(out, (part->image * y->output + part->line) * x->output * job->channels +
                                    part->channel);
  wick_requantize epilogue;
  row.output_stride = job->filter.is_integer ? part->pixel : stride;
  if (job->filter.is_integer) {
    row.output = part->ring + job->ring_floats;
    epilogue = wick_depthwise_epilogue(&job->filter, &row);
    epilogue.y.stride = stride;
  }
  for (int64_t line = part->line; line < part->line_end; line++) {
    wick_taps taps = wick_axis_taps(y, line);
    for (int64_t tap = taps.first; tap < taps.end; tap++) {
      int64_t source = taps.origin + tap * y->dilation;
      row.rows[tap - taps.first] =
          job->ring_lines
              ? part->ring + source % job->ring_lines * x->input * part->pixel
              : wick_at(input, (part->image * y->input + source) * x->input * job->channels);
    }
    epilogue.y.data = to + (line - part->line) * line_bytes;
    if (!job->filter.is_integer) row.output = epilogue.y.data;
    wick_depthwise_run(&job->filter, taps, part->channel, &row);
    if (job->filter.is_integer)
      wick_run_epilogue(job->call->cpu->isa, &epilogue, &job->filter.activation, part->channel);
  }
}

static void sum_lines(const block_job *job, const block_part *part) {
  const wick_tensor *out = wick_out(job->call, 0);
  int64_t channels = out->sizes[1], width = out->sizes[3], first = part->image * out->sizes[2];
  for (int64_t line = first + part->line; line < first + part->line_end; line++) {
    add_up(job->call->cpu->isa, width, channels, job->project.weight ? channels : part->channels, 1,
           wick_at(out, line * width * channels + part->channel),
           job->line_sums + line * channels + part->channel);
  }
}

static void project_lines(const block_job *job, const block_part *part) {
  int64_t width = job->window.axes[2].output;
  wick_layer_gemm product = job->projection;
  wick_gemm_select(&product, &(wick_repeat){.c_stride = width * product.whole.c_stride},
                   part->image * job->window.axes[1].output + part->line);
  product.a = part->filtered;
  product.whole.a_stride = part->pixel;
  wick_gemm_panels(&product, 0, (part->line_end - part->line) * width, 0, product.whole.columns,
                   product.c);
}

static void run_steps(const void *context, int64_t begin, int64_t end, size_t worker) {
  const block_job *job = context;
  const wick_axis *y = &job->window.axes[1];
  block_scratch *scratch = wick_worker_scratch(job->call, job->worker_bytes, worker);
  for (int64_t task = begin; task < end; task++) {
    int64_t step = task % job->steps, channel = task / job->steps % job->slices * job->slice;
    block_part part = {.image = task / job->steps / job->slices,
                       .channel = channel,
                       .channels = wick_min(job->channels - channel, job->slice),
                       .line = y->output * step / job->steps,
                       .line_end = y->output * (step + 1) / job->steps,
                       .pixel = wick_round_up(job->slice, WICK_DEPTHWISE_CHANNEL_TILE),
                       .ring = scratch->floats,
                       .filtered = (char *)(scratch->floats + job->ring_floats + job->sum_floats)};
    if (job->ring_lines) {
      int64_t first = wick_max(part.line * y->stride - y->pad_before, 0);
      if (step > 0 && scratch->next_task == task) first = wick_max(first, scratch->ring_end);
      scratch->ring_end = wick_min(
          (part.line_end - 1) * y->stride - y->pad_before + (y->kernel - 1) * y->dilation + 1,
          y->input);
      scratch->next_task = task + 1;
      fill_ring(job, &part, first, scratch->ring_end);
    }
    filter_lines(job, &part);
    if (job->project.weight) project_lines(job, &part);
    if (job->line_sums) sum_lines(job, &part);
  }
}

static int64_t job_multiplies(const block_job *job, int64_t filter_cost) {
  const wick_axis *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t total =
      wick_layer_multiplies(&job->filter, job->images * y->output * x->output * filter_cost);
  if (job->expand.weight)
    total += wick_layer_multiplies(&job->expand, job->images * y->input * x->input);
  return total + (job->project.weight
                      ? wick_layer_multiplies(&job->project, job->images * y->output * x->output)
                      : 0);
}

static int64_t block_multiplies(const wick_call *call) {
  block_job job = describe(call);
  return job_multiplies(&job, 1);
}

static wick_status block_run(const wick_call *call) {
  block_job job = describe(call);
  const float *packed = call->step->packed;
  job.filter_weights = packed + product_floats(&job.expand);
  if (job.expand.weight) {
    job.expansion = wick_conv_gemm(&job.expand, packed, &job.expand_window,
                                   wick_arg_tensor(call, 0)->data, NULL);
    job.expansion.c_size = sizeof(float);
    job.expansion.epilogue.y.dtype = WICK_FLOAT32;
  }
  if (job.project.weight) {
    job.projection =
        wick_linear_gemm(&job.project, job.filter_weights + wick_depthwise_packed_size(&job.filter),
                         0, packed, wick_out(call, 0)->data);
  }
  for (int64_t worker = 0; worker < wick_workers(call); worker++)
    ((block_scratch *)wick_worker_scratch(call, job.worker_bytes, (size_t)worker))->next_task = -1;
  if (call->step->outs.count > 1)
    job.line_sums = wick_worker_scratch(call, job.worker_bytes, (size_t)wick_workers(call));
  int64_t tasks = job.images * job.slices * job.steps, lines = job.window.axes[1].output;
  wick_parallel(&call->cpu->threads, tasks, job_multiplies(&job, 2) / wick_max(24 * tasks, 1),
                run_steps, &job);
  for (int64_t image = 0; job.line_sums && image < job.images; image++) {
    int64_t channels = wick_out(call, 1)->sizes[1];
    add_up(call->cpu->isa, lines, channels, channels, lines * job.window.axes[2].output,
           job.line_sums + image * lines * channels, wick_at(wick_out(call, 1), image * channels));
  }
  return WICK_OK;
}

static bool block_writes_early(const wick_call *call) {
  block_job job = describe(call);
  return job.project.weight && wick_gemm_has_pieces(&job.project);
}

// Only the projection may have a residual.
const wick_op wick_op_inverted_residual = {.names = {"wick::inverted_residual"},
                                           WICK_LAYER_GROUP,
                                           .layouts =
                                               "L--------"
                                               "----L----"
                                               "----L",
                                           .overwrites = WICK_EACH_LAYER(1u << WICK_LAYER_RESIDUAL),
                                           .writes_early = block_writes_early,
                                           .shape = block_shape,
                                           .packed_size = block_packed_size,
                                           .pack = block_pack,
                                           .scratch_size = block_scratch_size,
                                           .multiplies = block_multiplies,
                                           .run = block_run};
