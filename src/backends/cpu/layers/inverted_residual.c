// A depthwise layer, with the dense convolution that expands its input and the 1x1 one that
// projects its result, if it has them. The wide tensors between them are never stored: a worker
// keeps a ring of expanded rows, filters them, and projects a few rows at a time, all in its cache.
//
// If nothing expands the input, the ring is needed only to convert it: quantized values become
// floats, unless the filter reads bytes, and a channel is repeated for each filter that reads it.
// There is then a ring for each tap along the depth.
//
// Long lines are cut into strips, which keeps the ring in the cache and gives workers their shares.
//
// An extra output may take the mean of each of the result's channels, as for squeeze-and-excite.
#include <math.h>
#include <string.h>

#include "backends/cpu/layers/depthwise.h"
#include "backends/cpu/layers/depthwise_int8.h"
#include "backends/cpu/layers/gemm.h"
#include "kernels/image/pool.h"

enum { STEP_PIXELS = 96 };  // enough rows for the products' tiles
enum { FEW_LINES = 12, STRIP_FLOATS = 4 << 10, RING_FLOATS = 64 << 10 };
enum { STRIP_UNIT = 14, NARROWEST_STRIP = 4 * STRIP_UNIT };  // the kernel's blocks divide the unit
enum { STRIP_PER_BORDER = 16 };  // strips overlap, and the overlap is expanded twice

typedef struct block_job {
  const wick_call *call;
  wick_layer expand, filter, project;  // an absent one has no weight
  const float *filter_weights;
  wick_window expand_window, window;
  wick_layer_gemm expansion, projection;
  int64_t images, channels, multiplier;
  bool reads_bytes;  // the filter does, and otherwise floats
  // A task is one step of `step_lines` output lines, for one strip of one plane and one slice of
  // the channels.
  int64_t slice, slices, strip, strips, steps, step_lines;
  int64_t pixel;  // elements from pixel to pixel in the scratch
  int64_t ring_lines, ring_width, ring_floats, sum_floats, worker_bytes;
  float *line_sums;  // [image][plane][line][strip][channel], or NULL
} block_job;

// A worker's scratch: the ring, a line of an integer filter's sums or of its padding, and the
// filtered lines of a step.
typedef struct block_scratch {
  int64_t next_task, ring_end;  // the ring holds the lines before `ring_end`, if that task is next
  _Alignas(WICK_ALIGNMENT) float floats[];
} block_scratch;

static wick_status read_layers(const wick_call *call, block_job *job, wick_tensor *result) {
  const wick_layer_group *group = call->step->attributes;
  int filter = group->filter;
  *job = (block_job){.call = call, .filter = wick_layer_of(call, filter)};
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
  job->multiplier = wick_depthwise_multiplier(&job->filter);
  return job->project.weight ? wick_layer_convolve(&job->project, result, &window) : WICK_OK;
}

static wick_status block_shape(const wick_call *call) {
  block_job job;
  WICK_TRY(read_layers(call, &job, wick_out(call, 0)));
  if (call->step->outs.count > 1) {
    *wick_out(call, 1) = (wick_tensor){.dtype = WICK_FLOAT32,
                                       .rank = wick_out(call, 0)->rank,
                                       .sizes = {job.images, wick_out(call, 0)->sizes[1], 1, 1, 1}};
  }
  return WICK_OK;
}

static int64_t product_floats(const wick_layer *layer) {
  return layer->weight ? wick_round_up(wick_gemm_packed_size(layer), WICK_ALIGNMENT / sizeof(float))
                       : 0;
}

// The inputs along an axis that the outputs from `begin` to before `end` may read.
typedef struct input_range {
  int64_t begin, end;
} input_range;

static int64_t border_of(const wick_axis *axis) { return (axis->kernel - 1) * axis->dilation; }

static input_range inputs_of(const block_job *job, int index, int64_t begin, int64_t end) {
  const wick_axis *axis = &job->window.axes[index];
  input_range range = {begin * axis->stride - axis->pad_before,
                       (end - 1) * axis->stride - axis->pad_before + border_of(axis) + 1};
  if (job->filter.params->is_transposed) {
    range = (input_range){
        wick_ceil_div(wick_max(begin + axis->pad_before - border_of(axis), 0), axis->stride),
        (end - 1 + axis->pad_before) / axis->stride + 1};
  }
  range.begin = wick_clamp(range.begin, 0, axis->input);
  range.end = wick_clamp(range.end, range.begin, axis->input);
  return range;
}

// The longest such range for `count` outputs, and at least 1.
static int64_t most_inputs(const block_job *job, int index, int64_t count) {
  const wick_axis *axis = &job->window.axes[index];
  int64_t most = job->filter.params->is_transposed
                     ? (count - 1 + border_of(axis)) / axis->stride + 1
                     : (count - 1) * axis->stride + border_of(axis) + 1;
  return wick_max(wick_min(most, axis->input), 1);
}

// The input that a tap reads for an output, or -1.
static int64_t source_of(const block_job *job, int index, int64_t output, int64_t tap) {
  const wick_axis *axis = &job->window.axes[index];
  int64_t source = output * axis->stride - axis->pad_before + tap * axis->dilation;
  if (job->filter.params->is_transposed) {
    source = output + axis->pad_before - tap * axis->dilation;
    source = source % axis->stride == 0 ? source / axis->stride : -1;
  }
  return source >= 0 && source < axis->input ? source : -1;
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

static bool has_ring(const block_job *job) {
  return job->expand.weight || (job->filter.is_integer && !job->reads_bytes) || job->multiplier > 1;
}

// A line is cut if it holds two of these.
static int64_t strip_to_fill(const block_job *job, int64_t floats, int64_t column_floats,
                             int64_t least) {
  const wick_axis *x = &job->window.axes[2];
  int64_t width = wick_max(floats / wick_max(column_floats, 1), least);
  width = wick_max(width, narrowest_strip(has_ring(job) ? border_of(x) : 0, job->expand.weight));
  return wick_max(width, STRIP_UNIT / 2 * x->dilation);
}

// The kernel's order of summing may depend on the strips, so the workers' count has no say here.
static void cut_strips(block_job *job) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  bool has_few_lines = job->images * z->output * y->output < FEW_LINES;
  int64_t column_floats =
      wick_size_mul(job->channels, has_few_lines ? 1 : z->kernel * most_inputs(job, 1, 2));
  int64_t widest = has_few_lines ? strip_to_fill(job, STRIP_FLOATS, column_floats, STEP_PIXELS)
                                 : strip_to_fill(job, RING_FLOATS, column_floats, 0);
  job->strips = wick_max(x->output / wick_max(widest, 1), 1);
  if (job->strips > 1) job->strips = wick_round_up(job->strips, 2);
  job->strip = wick_round_up(wick_ceil_div(x->output, job->strips), STRIP_UNIT);
  job->strip = wick_max(wick_min(job->strip, x->output), 1);
  job->strips = wick_ceil_div(x->output, job->strip);
}

// From pixel to pixel in what the filter reads.
static int64_t input_stride(const block_job *job) {
  return job->ring_lines ? job->pixel : job->channels;
}

static void lay_out_scratch(block_job *job) {
  bool is_dense = 2 * job->channels <= WICK_DEPTHWISE_CHANNEL_TILE && !job->filter.is_integer;
  job->pixel = is_dense ? job->channels : wick_round_up(job->slice, WICK_DEPTHWISE_CHANNEL_TILE);
  job->ring_lines = has_ring(job) ? most_inputs(job, 1, job->step_lines) : 0;
  job->ring_floats = wick_size_mul(job->window.axes[0].kernel * job->ring_lines,
                                   wick_size_mul(job->ring_width, job->pixel));
  job->sum_floats = job->filter.is_integer ? job->strip * job->pixel : 0;
  if (job->reads_bytes) {
    job->ring_floats = wick_round_up(job->ring_floats, WICK_ALIGNMENT) / (int64_t)sizeof(float);
    job->sum_floats =
        wick_round_up(job->ring_width * input_stride(job), WICK_ALIGNMENT) / (int64_t)sizeof(float);
  }
  int64_t filtered_floats = job->project.weight ? job->step_lines * job->strip * job->pixel : 0;
  job->worker_bytes =
      (int64_t)sizeof(block_scratch) +
      wick_size_mul(job->ring_floats + job->sum_floats + filtered_floats, sizeof(float));
}

// Workers share out the lines, and each computes the expanded lines at its borders again. In a
// small image that would be a large part, so there they share out the channels if they can.
static void divide_work(block_job *job) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  cut_strips(job);
  int64_t workers = wick_workers(job->call),
          width = wick_f32_gemm[job->call->cpu->isa]->panel_width;
  int64_t columns = job->images * z->output * job->strips;
  bool slices = !job->project.weight && job->multiplier == 1 &&
                (!job->reads_bytes || job->channels % WICK_DEPTHWISE_CHANNEL_TILE == 0) &&
                (job->expand.weight ? columns * y->output < 4 * workers * (border_of(y) + 1)
                                    : columns * y->output < 2 * workers - 2);
  job->slice = slices ? wick_round_up(width, WICK_DEPTHWISE_CHANNEL_TILE) : job->channels;
  job->slice = wick_min(job->slice, job->channels);
  job->slices = wick_ceil_div(job->channels, job->slice);
  job->steps = job->strips > 1 && !job->project.weight
                   ? y->output
                   : wick_ceil_div(y->output, wick_max(STEP_PIXELS / job->strip, 1));
  if (!slices && columns == 1) job->steps = wick_min(wick_round_up(job->steps, workers), y->output);
  job->step_lines = wick_ceil_div(y->output, wick_max(job->steps, 1));
  job->ring_width = job->strips > 1 ? most_inputs(job, 2, job->strip) : x->input;
  lay_out_scratch(job);
}

static block_job describe(const wick_call *call) {
  block_job job;
  wick_tensor result;
  if (read_layers(call, &job, &result) == WICK_OK) divide_work(&job);  // as the shape rule found
  return job;
}

static int64_t filter_floats(const block_job *job) {
  return (job->reads_bytes ? wick_int8_depthwise_packed_size
                           : wick_depthwise_packed_size)(&job->filter);
}

static int64_t block_packed_size(const wick_call *call) {
  block_job job = describe(call);
  return (product_floats(&job.expand) + filter_floats(&job) + product_floats(&job.project)) *
         (int64_t)sizeof(float);
}

static void block_pack(const wick_call *call, void *packed) {
  block_job job = describe(call);
  float *filter = (float *)packed + product_floats(&job.expand);
  if (job.expand.weight) wick_gemm_pack(&job.expand, packed);
  if (job.reads_bytes) wick_int8_depthwise_pack(&job.filter, (int32_t *)filter);
  if (!job.reads_bytes) wick_depthwise_pack(&job.filter, filter);
  if (job.project.weight) wick_gemm_pack(&job.project, filter + filter_floats(&job));
}

// In one image.
static int64_t line_count(const block_job *job) {
  return job->window.axes[0].output * job->window.axes[1].output;
}

// A smaller image may get wider strips, or narrower ones with more lines in a step. Beyond
// STEP_PIXELS a step is one line, so only the widest strip counts.
static int64_t most_worker_bytes(block_job job) {
  const wick_axis *y = &job.window.axes[1], *x = &job.window.axes[2];
  int64_t widest = 2 * strip_to_fill(&job, RING_FLOATS, job.channels, STEP_PIXELS) + STRIP_UNIT;
  int64_t unread = x->stride + wick_max(x->pad_before, 0) + wick_max(x->pad_after, 0), most = 0;
  job.slice = job.channels;
  for (job.strip = wick_min(widest, x->output); job.strip > 0;
       job.strip = wick_min(job.strip - 1, STEP_PIXELS)) {
    job.step_lines = wick_min(wick_max(STEP_PIXELS / job.strip, 1), y->output);
    job.ring_width = wick_min(most_inputs(&job, 2, job.strip) + unread, x->input);
    lay_out_scratch(&job);
    most = wick_max(most, job.worker_bytes);
  }
  return most;
}

static int64_t block_scratch_size(const wick_call *call) {
  block_job job = describe(call);
  if (wick_sizes_may_shrink(call)) {
    job.worker_bytes = most_worker_bytes(job);
    job.strips = job.window.axes[2].output / NARROWEST_STRIP + 1;
  }
  int64_t sum_floats = call->step->outs.count > 1
                           ? wick_numel(wick_out(call, 1)) * line_count(&job) * job.strips
                           : 0;
  return wick_scratch_per_worker(call, job.worker_bytes) + sum_floats * (int64_t)sizeof(float);
}

// One task's part of the work.
typedef struct block_part {
  int64_t image, plane, channel, channels, line, line_end, column, width;
  int64_t first_line;  // of its plane, among all of the output's
  input_range inputs;  // along x
  float *ring;
  char *filtered;
} block_part;

// It goes backwards, since `from` may be `to`.
static inline void repeat_channels(int64_t times, int64_t count, const float *from, float *to) {
  enum { RUN = 4 };
  int64_t c = count;
  for (; c >= RUN; c -= RUN) {
    float run[RUN];
    memcpy(run, from + c - RUN, sizeof run);
    for (int64_t i = 0; i < RUN; i++) {
      for (int64_t k = 0; k < times; k++) to[(c - RUN + i) * times + k] = run[i];
    }
  }
  for (; c > 0; c--) {
    float x = from[c - 1];
    for (int64_t k = 0; k < times; k++) to[(c - 1) * times + k] = x;
  }
}

static void convert_pixels(const block_job *job, const block_part *part, int64_t first,
                           int64_t pixels, float *to) {
  const wick_tensor *input = wick_arg_tensor(job->call, 0);
  int64_t stride = input->sizes[1], channels = part->channels / job->multiplier;
  float *from = wick_at(input, first * stride + part->channel);
  if (job->filter.is_integer) {
    wick_requantize widening = {.rows = pixels,
                                .columns = channels,
                                .x = {from, stride, input->dtype},
                                .y = {to, job->pixel, WICK_FLOAT32},
                                .params = {.x_zero = job->filter.params->input_zero,
                                           .scale = 1,
                                           .min = -INFINITY,
                                           .max = INFINITY}};
    wick_requantize_rows[job->call->cpu->isa](&widening);
    from = to, stride = job->pixel;
  }
  for (int64_t i = 0; job->multiplier > 1 && i < pixels; i++) {
    if (job->multiplier == 2) repeat_channels(2, channels, from + i * stride, to + i * job->pixel);
    if (job->multiplier != 2)
      repeat_channels(job->multiplier, channels, from + i * stride, to + i * job->pixel);
  }
}

static void *ring_line(const block_job *job, const block_part *part, int64_t tap_z, int64_t line) {
  int64_t at = (tap_z * job->ring_lines + line % job->ring_lines) * job->ring_width * job->pixel;
  return job->reads_bytes ? (void *)((uint8_t *)part->ring + at) : part->ring + at;
}

static void fill_ring(const block_job *job, const block_part *part, int64_t tap_z,
                      input_range wanted) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t plane = source_of(job, 0, part->plane, tap_z);
  int64_t width = part->inputs.end - part->inputs.begin;
  if (plane < 0 || width == 0) return;
  plane += part->image * z->input;
  wick_layer_gemm product = job->expansion;
  if (job->expand.weight) wick_gemm_select(&product, &product.images, plane);
  product.whole.c_stride = job->pixel;
  for (int64_t line = wanted.begin, lines = 1; line < wanted.end; line += lines) {
    if (job->strips == 1)
      lines = wick_min(wanted.end - line, job->ring_lines - line % job->ring_lines);
    void *to = ring_line(job, part, tap_z, line);
    int64_t first = line * x->input + part->inputs.begin;
    if (job->expand.weight) {
      wick_gemm_panels(&product, first, lines * width, part->channel,
                       part->channel + part->channels, to);
    } else {
      convert_pixels(job, part, plane * y->input * x->input + first, lines * width, to);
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

// What a row of the filter reads for a line of the output, or NULL if that is all padding.
static const void *row_under(const block_job *job, const block_part *part, int64_t line,
                             int64_t tap_z, int64_t tap_y) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t plane = source_of(job, 0, part->plane, tap_z), source = source_of(job, 1, line, tap_y);
  if (plane < 0 || source < 0 || part->inputs.begin == part->inputs.end) return NULL;
  if (job->ring_lines) return ring_line(job, part, tap_z, source);
  int64_t first = ((part->image * z->input + plane) * y->input + source) * x->input;
  return wick_at(wick_arg_tensor(job->call, 0),
                 (first + part->inputs.begin) * job->channels + part->channel);
}

// Lists those that are not, and returns their count.
static int64_t list_rows(const block_job *job, const block_part *part, int64_t line,
                         const wick_depthwise *row, wick_filter_row *rows) {
  int64_t count = 0, height = job->window.axes[1].kernel;
  for (int64_t tap_z = 0; tap_z < job->window.axes[0].kernel; tap_z++) {
    for (int64_t tap_y = 0; tap_y < height; tap_y++) {
      rows[count] = (wick_filter_row){row_under(job, part, line, tap_z, tap_y),
                                      wick_depthwise_offset(row, tap_z * height + tap_y)};
      count += rows[count].input != NULL;
    }
  }
  return count;
}

// Where a line's strip begins among the output's pixels.
static int64_t first_pixel(const block_job *job, const block_part *part, int64_t line) {
  return (part->first_line + line) * job->window.axes[2].output + part->column;
}

static void filter_lines(const block_job *job, const block_part *part) {
  const wick_layer *filter = &job->filter;
  const wick_axis *x = &job->window.axes[2];
  const wick_tensor *out = wick_out(job->call, 0);
  wick_filter_row rows[WICK_DEPTHWISE_MAX_ROWS];
  wick_depthwise row =
      wick_depthwise_begin(filter, job->filter_weights, x, part->channel, part->channels);
  row.rows = rows;
  row.input_width = part->inputs.end - part->inputs.begin;
  row.input_stride = input_stride(job);
  row.output_width = part->width;
  int64_t stride = job->project.weight ? job->pixel : wick_pixel_stride(out);
  int64_t line_bytes = part->width * stride * wick_dtypes[filter->params->types.output].size;
  wick_requantize epilogue;
  row.output_stride = filter->is_integer ? job->pixel : stride;
  if (filter->is_integer) {
    row.output = part->ring + job->ring_floats;
    epilogue = wick_depthwise_epilogue(filter, &row);
    epilogue.y.stride = stride;
  }
  for (int64_t line = part->line; line < part->line_end; line++) {
    row.row_count = list_rows(job, part, line, &row, rows);
    epilogue.y.data = job->project.weight
                          ? part->filtered + (line - part->line) * line_bytes
                          : wick_at(out, first_pixel(job, part, line) * stride + part->channel);
    if (!filter->is_integer) row.output = epilogue.y.data;
    wick_depthwise_run(filter, x, part->column, part->inputs.begin, part->channel, &row);
    if (filter->is_integer)
      wick_run_epilogue(job->call->cpu->isa, &epilogue, &filter->activation, part->channel);
  }
}

static void filter_bytes(const block_job *job, const block_part *part) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  const wick_tensor *out = wick_out(job->call, 0);
  const uint8_t *rows[WICK_DEPTHWISE_MAX_ROWS + WICK_DEPTHWISE_WORD_ROWS];
  uint8_t *padding = (uint8_t *)(part->ring + job->ring_floats);
  wick_int8_depthwise row =
      wick_int8_depthwise_begin(&job->filter, job->filter_weights, part->channel);
  row.rows = rows;
  row.channels = part->channels;
  row.input_width = part->inputs.end - part->inputs.begin;
  row.input_stride = input_stride(job);
  row.pad_left = x->pad_before + part->inputs.begin - part->column * x->stride;
  row.output_width = part->width;
  row.output_stride = job->project.weight ? job->pixel : wick_pixel_stride(out);
  bool has_padding = false;
  for (int64_t line = part->line; line < part->line_end; line++) {
    int64_t count = 0;
    for (int64_t tap_z = 0; tap_z < z->kernel; tap_z++) {
      for (int64_t tap_y = 0; tap_y < y->kernel; tap_y++) {
        const uint8_t *input = row_under(job, part, line, tap_z, tap_y);
        if (!input && !has_padding)
          memset(padding, row.input_zero, (size_t)(row.input_width * row.input_stride));
        has_padding |= !input;
        rows[count++] = input ? input : padding;
      }
    }
    for (; count % WICK_DEPTHWISE_WORD_ROWS != 0; count++) rows[count] = rows[0];  // weighs nothing
    row.output =
        job->project.weight
            ? (uint8_t *)part->filtered + (line - part->line) * part->width * job->pixel
            : wick_at(out, first_pixel(job, part, line) * row.output_stride + part->channel);
    wick_int8_depthwise_kernels[job->call->cpu->dot]->run(&row);
  }
}

static void sum_lines(const block_job *job, const block_part *part) {
  const wick_tensor *out = wick_out(job->call, 0);
  int64_t channels = out->sizes[1];
  for (int64_t line = part->line; line < part->line_end; line++) {
    int64_t index = (part->first_line + line) * job->strips + part->column / job->strip;
    add_up(job->call->cpu->isa, part->width, channels,
           job->project.weight ? channels : part->channels, 1,
           wick_at(out, first_pixel(job, part, line) * channels + part->channel),
           job->line_sums + index * channels + part->channel);
  }
}

static void project_lines(const block_job *job, const block_part *part) {
  int64_t lines = job->strips == 1 ? part->line_end - part->line : 1;
  for (int64_t line = part->line; line < part->line_end; line += lines) {
    wick_layer_gemm product = job->projection;
    wick_gemm_select(&product, &(wick_repeat){.c_stride = product.whole.c_stride},
                     first_pixel(job, part, line));
    product.a =
        part->filtered + (line - part->line) * part->width * job->pixel * product.kernel.a_size;
    wick_gemm_panels(&product, 0, lines * part->width, 0, product.whole.columns, product.c);
  }
}

static block_part part_of(const block_job *job, int64_t task) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t step = task % job->steps, strip = task / job->steps;
  int64_t plane = strip / job->strips / job->slices;
  block_part part = {.image = plane / z->output,
                     .plane = plane % z->output,
                     .channel = strip / job->strips % job->slices * job->slice,
                     .line = y->output * step / job->steps,
                     .line_end = y->output * (step + 1) / job->steps,
                     .column = strip % job->strips * job->strip,
                     .first_line = plane * y->output};
  part.channels = wick_min(job->channels - part.channel, job->slice);
  part.width = wick_min(x->output - part.column, job->strip);
  part.inputs = job->strips > 1 ? inputs_of(job, 2, part.column, part.column + part.width)
                                : (input_range){0, x->input};
  return part;
}

static void run_steps(const void *context, int64_t begin, int64_t end, size_t worker) {
  const block_job *job = context;
  block_scratch *scratch = wick_worker_scratch(job->call, job->worker_bytes, worker);
  for (int64_t task = begin; task < end; task++) {
    block_part part = part_of(job, task);
    part.ring = scratch->floats;
    part.filtered = (char *)(scratch->floats + job->ring_floats + job->sum_floats);
    if (job->ring_lines) {
      input_range lines = inputs_of(job, 1, part.line, part.line_end);
      if (part.line > 0 && scratch->next_task == task)
        lines.begin = wick_max(lines.begin, scratch->ring_end);
      scratch->ring_end = lines.end;
      scratch->next_task = task + 1;
      for (int64_t tap = 0; tap < job->window.axes[0].kernel; tap++)
        fill_ring(job, &part, tap, lines);
    }
    (job->reads_bytes ? filter_bytes : filter_lines)(job, &part);
    if (job->project.weight) project_lines(job, &part);
    if (job->line_sums) sum_lines(job, &part);
  }
}

static int64_t job_multiplies(const block_job *job, int64_t filter_cost) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t inputs = job->images * z->input * y->input * x->input;
  int64_t outputs = job->images * line_count(job) * x->output;
  int64_t total = wick_layer_multiplies(
      &job->filter, (job->filter.params->is_transposed ? inputs : outputs) * filter_cost);
  if (job->expand.weight) total += wick_layer_multiplies(&job->expand, inputs);
  return total + (job->project.weight ? wick_layer_multiplies(&job->project, outputs) : 0);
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
    job.expansion.epilogue.y.dtype = job.reads_bytes ? WICK_UINT8 : WICK_FLOAT32;
    job.expansion.c_size = wick_dtypes[job.expansion.epilogue.y.dtype].size;
  }
  if (job.project.weight) {
    job.projection = wick_linear_gemm(&job.project, job.filter_weights + filter_floats(&job), 0,
                                      packed, wick_out(call, 0)->data);
    job.projection.whole.a_stride = job.pixel;
    job.projection.whole.c_stride = wick_pixel_stride(wick_out(call, 0));
  }
  for (int64_t worker = 0; worker < wick_workers(call); worker++)
    ((block_scratch *)wick_worker_scratch(call, job.worker_bytes, (size_t)worker))->next_task = -1;
  if (call->step->outs.count > 1)
    job.line_sums = wick_worker_scratch(call, job.worker_bytes, (size_t)wick_workers(call));
  int64_t tasks = job.images * job.window.axes[0].output * job.slices * job.strips * job.steps;
  wick_parallel(&call->cpu->threads, tasks, job_multiplies(&job, 2) / wick_max(24 * tasks, 1),
                run_steps, &job);
  for (int64_t image = 0; job.line_sums && image < job.images; image++) {
    int64_t channels = wick_out(call, 1)->sizes[1], sums = line_count(&job) * job.strips;
    add_up(call->cpu->isa, sums, channels, channels, line_count(&job) * job.window.axes[2].output,
           job.line_sums + image * sums * channels, wick_at(wick_out(call, 1), image * channels));
  }
  return WICK_OK;
}

static bool block_writes_early(const wick_call *call) {
  block_job job = describe(call);
  return job.project.weight && wick_gemm_has_pieces(&job.project);
}

static bool block_writes_part(const wick_call *call, const wick_tensor *part) {
  block_job job = describe(call);
  return call->step->outs.count == 1 && !job.project.residual && wick_layer_writes_part(call, part);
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
                                           .writes_part = block_writes_part,
                                           .shape = block_shape,
                                           .packed_size = block_packed_size,
                                           .pack = block_pack,
                                           .scratch_size = block_scratch_size,
                                           .multiplies = block_multiplies,
                                           .run = block_run};
