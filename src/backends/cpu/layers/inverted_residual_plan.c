// How an inverted residual is cut into tasks, and the scratch that they need.
#include "backends/cpu/kernels/depthwise_square.h"
#include "backends/cpu/layers/depthwise.h"
#include "backends/cpu/layers/depthwise_int8.h"
#include "backends/cpu/layers/inverted_residual.h"

enum { FEW_LINES = 12, STRIP_FLOATS = 4 << 10, RING_FLOATS = 64 << 10 };
enum { STRIP_UNIT = 14, NARROWEST_STRIP = 4 * STRIP_UNIT };  // the kernel's blocks divide the unit
enum { STRIP_PER_BORDER = 16 };  // strips overlap, and the overlap is expanded twice

wick_status wick_block_read_layers(const wick_call *call, wick_block_job *job,
                                   wick_tensor *result) {
  const wick_layer_group *group = call->step->attributes;
  int filter = group->filter;
  *job = (wick_block_job){.call = call, .filter = wick_layer_of(call, filter)};
  if (filter > 0) job->expand = wick_layer_of(call, 0);
  if (filter + 1 < group->count) job->project = wick_layer_of(call, filter + 1);
  *result = *wick_arg_tensor(call, 0);
  if (job->expand.weight) WICK_TRY(wick_layer_convolve(&job->expand, result, &job->expand_window));
  wick_window window;
  WICK_TRY(wick_layer_convolve(&job->filter, result, &window));
  job->window = window;
  job->images = result->sizes[0];
  job->channels = result->sizes[1];
  job->reads_bytes = wick_int8_depthwise_suits(&job->filter);
  job->is_square = !job->reads_bytes && wick_depthwise_is_square(&job->filter);
  job->multiplier = wick_depthwise_multiplier(&job->filter);
  return job->project.weight ? wick_layer_convolve(&job->project, result, &window) : WICK_OK;
}

static int64_t border_of(const wick_axis *axis) { return (axis->kernel - 1) * axis->dilation; }

wick_input_range wick_block_inputs(const wick_block_job *job, int index, int64_t begin,
                                   int64_t end) {
  const wick_axis *axis = &job->window.axes[index];
  wick_input_range range = {begin * axis->stride - axis->pad_before,
                            (end - 1) * axis->stride - axis->pad_before + border_of(axis) + 1};
  if (job->filter.params->is_transposed) {
    range = (wick_input_range){
        wick_ceil_div(wick_max(begin + axis->pad_before - border_of(axis), 0), axis->stride),
        (end - 1 + axis->pad_before) / axis->stride + 1};
  }
  range.begin = wick_clamp(range.begin, 0, axis->input);
  range.end = wick_clamp(range.end, range.begin, axis->input);
  return range;
}

// The longest such range for `count` outputs, and at least 1.
static int64_t most_inputs(const wick_block_job *job, int index, int64_t count) {
  const wick_axis *axis = &job->window.axes[index];
  int64_t most = job->filter.params->is_transposed
                     ? (count - 1 + border_of(axis)) / axis->stride + 1
                     : (count - 1) * axis->stride + border_of(axis) + 1;
  return wick_max(wick_min(most, axis->input), 1);
}

bool wick_block_can_expand(const wick_layer *filter) {
  return wick_depthwise_multiplier(filter) == 1 &&
         (filter->weight->rank == 4 ||
          (filter->weight->sizes[2] == 1 && filter->params->axes[0].stride == 1));
}

static int64_t narrowest_strip(int64_t border, bool expands) {
  return wick_max(NARROWEST_STRIP, (expands ? STRIP_PER_BORDER : 2) * border);
}

// Workers cannot share out the channels then, so there must be enough lines or strips.
bool wick_block_can_project(const wick_layer *filter, bool expands, const wick_tensor *filtered) {
  int64_t width = wick_size(filtered, -1);
  int64_t lines = wick_numel(filtered) / wick_max(filtered->sizes[1] * width, 1);
  int64_t border = (wick_size(filter->weight, -1) - 1) * filter->params->axes[2].dilation;
  return lines >= FEW_LINES || width >= 4 * narrowest_strip(expands ? border : 0, expands);
}

static bool has_ring(const wick_block_job *job) {
  bool converts = job->filter.params->types.input != WICK_FLOAT32 && !job->reads_bytes;
  return job->expand.weight || converts || job->multiplier > 1;
}

wick_input_band wick_block_band(const wick_block_job *job, int64_t lines) {
  const wick_axis *y = &job->expand_window.axes[1], *x = &job->expand_window.axes[2];
  // NOLINTNEXTLINE(clang-analyzer-core.*): only a block that expands has a band
  int64_t channels = job->expand.weight->sizes[1];
  int64_t height = (lines - 1) * y->stride + border_of(y) + 1,
          width = (job->ring_width - 1) * x->stride + border_of(x) + 1;
  int64_t line_stride = wick_size_mul(width, channels);
  return (wick_input_band){.axes = {{.runs = 1, .length = 1, .step = 1},
                                    {.runs = 1, .length = height, .step = 1, .stride = line_stride},
                                    {.runs = 1, .length = width, .step = 1, .stride = channels}},
                           .channels = channels,
                           .channel_stride = 1,
                           .size = wick_size_mul(height, line_stride),
                           .dtype = wick_products[wick_layer_product(&job->expand)].a};
}

// A line is cut if it holds two of these.
static int64_t strip_to_fill(const wick_block_job *job, int64_t floats, int64_t column_floats,
                             int64_t least) {
  const wick_axis *x = &job->window.axes[2];
  int64_t width = wick_max(floats / wick_max(column_floats, 1), least);
  width = wick_max(width, narrowest_strip(has_ring(job) ? border_of(x) : 0, job->expand.weight));
  return wick_max(width, STRIP_UNIT / 2 * x->dilation);
}

// The kernel's order of summing may depend on the strips, so the workers' count has no say here.
static void cut_strips(wick_block_job *job) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  bool has_few_lines = job->images * z->output * y->output < FEW_LINES;
  int64_t column_floats =
      wick_size_mul(job->channels, has_few_lines ? 1 : z->kernel * most_inputs(job, 1, 2));
  int64_t widest = has_few_lines
                       ? strip_to_fill(job, STRIP_FLOATS, column_floats, WICK_BLOCK_STEP_PIXELS)
                       : strip_to_fill(job, RING_FLOATS, column_floats, 0);
  job->strips = wick_max(x->output / wick_max(widest, 1), 1);
  if (job->strips > 1) job->strips = wick_round_up(job->strips, 2);
  job->strip = wick_round_up(wick_ceil_div(x->output, job->strips), STRIP_UNIT);
  job->strip = wick_max(wick_min(job->strip, x->output), 1);
  job->strips = wick_ceil_div(x->output, job->strip);
}

static void lay_out_scratch(wick_block_job *job) {
  bool is_dense = 2 * job->channels <= WICK_DEPTHWISE_CHANNEL_TILE && !job->filter.is_integer;
  job->pixel = is_dense ? job->channels : wick_round_up(job->slice, WICK_DEPTHWISE_CHANNEL_TILE);
  job->ring_lines = has_ring(job) ? most_inputs(job, 1, job->step_lines) : 0;
  job->ring_floats = wick_size_mul(job->window.axes[0].kernel * job->ring_lines,
                                   wick_size_mul(job->ring_width, job->pixel));
  int64_t sum_lines = job->is_square ? job->step_lines : 1;
  job->sum_floats = wick_depthwise_converts(&job->filter) ? sum_lines * job->strip * job->pixel : 0;
  job->band_floats = wick_block_has_band(job)
                         ? wick_round_up(wick_block_band(job, job->ring_lines).size,
                                         WICK_ALIGNMENT / sizeof(float))
                         : 0;
  if (job->reads_bytes) {
    job->ring_floats = wick_round_up(job->ring_floats, WICK_ALIGNMENT) / (int64_t)sizeof(float);
    job->sum_floats =
        wick_round_up(job->ring_width * wick_block_input_stride(job), WICK_ALIGNMENT) /
        (int64_t)sizeof(float);
  }
  int64_t filtered_floats = job->project.weight ? job->step_lines * job->strip * job->pixel : 0;
  job->worker_bytes =
      (int64_t)sizeof(wick_block_scratch) +
      wick_size_mul(job->ring_floats + job->sum_floats + job->band_floats + filtered_floats,
                    sizeof(float));
}

static int64_t most_step_lines(const wick_block_job *job) {
  return wick_round_up(wick_max(WICK_BLOCK_STEP_PIXELS / job->strip, 1), job->line_unit);
}

static int64_t best_line_unit(const wick_block_job *job) {
  return job->is_square ? WICK_DEPTHWISE_SWEEP_LINES : 1;
}

// A lone column of steps is all that the workers have to share, so it must divide evenly.
static void cut_steps(wick_block_job *job, bool is_lone) {
  int64_t lines = job->window.axes[1].output, workers = wick_workers(job->call);
  int64_t unit = best_line_unit(job);
  job->line_unit =
      is_lone && lines < 8 * unit * workers && lines % (unit * workers) != 0 ? 1 : unit;
  int64_t units = wick_ceil_div(lines, job->line_unit);
  job->steps =
      job->strips > 1 && !job->project.weight ? units : wick_ceil_div(lines, most_step_lines(job));
  if (is_lone) job->steps = wick_min(wick_round_up(job->steps, workers), units);
  job->step_lines = wick_min(wick_ceil_div(units, wick_max(job->steps, 1)) * job->line_unit, lines);
}

// Workers share out the lines, and each computes the expanded lines at its borders again. In a
// small image that would be a large part, so there they share out the channels if they can.
static void divide_work(wick_block_job *job) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  cut_strips(job);
  int64_t workers = wick_workers(job->call),
          width = wick_f32_gemm[job->call->cpu->isa]->panel_width;
  int64_t columns = job->images * z->output * job->strips;
  bool slices = !job->project.weight && job->multiplier == 1 &&
                (job->expand.weight ? columns * y->output < 4 * workers * (border_of(y) + 1)
                                    : columns * y->output < 2 * workers - 2);
  int64_t tile = job->reads_bytes ? wick_int8_depthwise_kernels[job->call->cpu->dot]->tile
                                  : WICK_DEPTHWISE_CHANNEL_TILE;
  job->slice = slices ? wick_round_up(width, tile) : job->channels;
  job->slice = wick_min(job->slice, job->channels);
  job->slices = wick_ceil_div(job->channels, job->slice);
  cut_steps(job, !slices && columns == 1);
  job->ring_width = job->strips > 1 ? most_inputs(job, 2, job->strip) : x->input;
  lay_out_scratch(job);
}

wick_block_job wick_block_plan(const wick_call *call) {
  wick_block_job job;
  wick_tensor result;
  if (wick_block_read_layers(call, &job, &result) == WICK_OK)
    divide_work(&job);  // as the shape rule found
  return job;
}

// A smaller image may get wider strips, or narrower ones with more lines in a step. Beyond
// WICK_BLOCK_STEP_PIXELS a step is one unit of lines, so only the widest strip counts.
static int64_t most_worker_bytes(wick_block_job job) {
  const wick_axis *y = &job.window.axes[1], *x = &job.window.axes[2];
  int64_t widest =
      2 * strip_to_fill(&job, RING_FLOATS, job.channels, WICK_BLOCK_STEP_PIXELS) + STRIP_UNIT;
  int64_t unread = x->stride + wick_max(x->pad_before, 0) + wick_max(x->pad_after, 0), most = 0;
  job.slice = job.channels;
  job.line_unit = best_line_unit(&job);
  for (job.strip = wick_min(widest, x->output); job.strip > 0;
       job.strip = wick_min(job.strip - 1, WICK_BLOCK_STEP_PIXELS)) {
    job.step_lines = wick_min(most_step_lines(&job), y->output);
    job.ring_width = wick_min(most_inputs(&job, 2, job.strip) + unread, x->input);
    lay_out_scratch(&job);
    most = wick_max(most, job.worker_bytes);
  }
  return most;
}

int64_t wick_block_scratch_size(const wick_call *call) {
  wick_block_job job = wick_block_plan(call);
  if (wick_sizes_may_shrink(call)) {
    job.worker_bytes = most_worker_bytes(job);
    job.strips = job.window.axes[2].output / NARROWEST_STRIP + 1;
  }
  int64_t sum_floats =
      call->step->outs.count > 1
          ? wick_numel(wick_out(call, 1)) * wick_max(wick_block_line_count(&job) * job.strips, 1)
          : 0;
  return wick_scratch_per_worker(call, job.worker_bytes) + sum_floats * (int64_t)sizeof(float);
}

wick_block_part wick_block_part_of(const wick_block_job *job, int64_t task) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t step = task % job->steps, strip = task / job->steps;
  int64_t units = wick_ceil_div(y->output, job->line_unit);
  int64_t plane = strip / job->strips / job->slices;
  wick_block_part part = {
      .image = plane / z->output,
      .plane = plane % z->output,
      .channel = strip / job->strips % job->slices * job->slice,
      .line = units * step / job->steps * job->line_unit,
      .line_end = wick_min(units * (step + 1) / job->steps * job->line_unit, y->output),
      .column = strip % job->strips * job->strip,
      .first_line = plane * y->output};
  part.channels = wick_min(job->channels - part.channel, job->slice);
  part.width = wick_min(x->output - part.column, job->strip);
  part.inputs = job->strips > 1 ? wick_block_inputs(job, 2, part.column, part.column + part.width)
                                : (wick_input_range){0, x->input};
  return part;
}
