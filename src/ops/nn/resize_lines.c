// Resizes images by the nearest pixel, or bilinearly in float32 or quantized values, a line of the
// output at a time. The output is channels-last or row-major, so it is a sequence of dense lines of
// pixels.
#include <string.h>

#include "kernels/image/resize.h"
#include "ops/nn/resize.h"
#include "ops/q8/elementwise.h"

enum { INPUT };
enum { HEIGHT = 2, WIDTH };
enum { ROW = 16 };  // quantized values are converted quickest as many short rows

static int64_t pixel_length(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT);
  return input->strides[1] == 1 ? input->sizes[1] : 1;
}

static wick_neighbours neighbours_of(const wick_resize_axis *axis, int64_t stride,
                                     int64_t position) {
  double at = wick_resize_source(axis, position);
  int64_t first = (int64_t)at;
  int64_t second = wick_resize_keeps_pixels(axis) ? first : wick_min(first + 1, axis->from - 1);
  return (wick_neighbours){first * stride, second * stride, at - (double)first};
}

typedef struct lines_job {
  const wick_call *call;
  const wick_tensor *input, *out;
  wick_resize_axis rows;
  const wick_neighbours *columns;
  int64_t pixel, line;  // in elements
  char *lines;          // two for each worker, and a third for quantized values as floats
  wick_requantize to_floats, to_q8;
} lines_job;

static int64_t table_bytes(const wick_call *call) {
  return wick_round_up(wick_out(call, 0)->sizes[WIDTH] * (int64_t)sizeof(wick_neighbours),
                       WICK_ALIGNMENT);
}

static bool blends_q8(const wick_call *call) {
  return call->step->op == &wick_op_q8_upsample_bilinear;
}

static int64_t line_bytes(const wick_call *call) {
  int64_t width = wick_out(call, 0)->sizes[WIDTH];
  if (blends_q8(call)) width = wick_max(width, wick_arg_tensor(call, INPUT)->sizes[WIDTH]);
  return wick_round_up(width * pixel_length(call) * (int64_t)sizeof(float), WICK_ALIGNMENT);
}

static int64_t worker_bytes(const wick_call *call) {
  return (2 + blends_q8(call)) * line_bytes(call);
}

int64_t wick_resize_lines_scratch(const wick_call *call) {
  return table_bytes(call) + wick_scratch_per_worker(call, worker_bytes(call));
}

// The two lines of the input that a line of the output lies between.
static wick_neighbours source_lines(const lines_job *job, int64_t line) {
  int64_t plane = line / job->rows.to, planes = job->out->sizes[1] / job->pixel;
  int64_t start = plane / planes * job->input->strides[0] + plane % planes * job->input->strides[1];
  wick_neighbours rows =
      neighbours_of(&job->rows, job->input->strides[HEIGHT], line % job->rows.to);
  return (wick_neighbours){start + rows.first, start + rows.second, rows.weight};
}

WICK_INLINE void pick_pixels(const lines_job *job, int64_t item, int64_t pixel, const char *from,
                             char *to) {
  for (int64_t x = 0, width = job->out->sizes[WIDTH]; x < width; x++)
    memcpy(to + x * pixel * item, from + job->columns[x].first * item, (size_t)(pixel * item));
}

static void nearest_lines(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const lines_job *job = context;
  int64_t item = wick_item_size(job->out), previous = 0;
  for (int64_t line = begin; line < end; line++) {
    int64_t source = source_lines(job, line).first;
    char *to = wick_at(job->out, line * job->line);
    if (line > begin && source == previous) {
      memcpy(to, to - job->line * item, (size_t)(job->line * item));
    } else if (item == sizeof(float) && job->pixel == 1) {
      pick_pixels(job, sizeof(float), 1, wick_at(job->input, source), to);
    } else {
      pick_pixels(job, item, job->pixel, wick_at(job->input, source), to);
    }
    previous = source;
  }
}

// A line of the input at the output's width.
typedef struct widened_line {
  int64_t source;
  void *data;
} widened_line;

static void convert_line(const lines_job *job, wick_requantize requantize, int64_t count, void *x,
                         void *y) {
  requantize.rows = count % ROW ? 1 : count / ROW;
  requantize.columns = requantize.x.stride = requantize.y.stride = count / requantize.rows;
  requantize.x.data = x;
  requantize.y.data = y;
  wick_requantize_rows[job->call->cpu->isa](&requantize);
}

static void widen(const lines_job *job, int64_t source, float *floats, widened_line *line) {
  if (line->source == source) return;
  line->source = source;
  void *x = wick_at(job->input, source);
  if (floats) convert_line(job, job->to_floats, job->input->sizes[WIDTH] * job->pixel, x, floats);
  wick_f32_resample[job->call->cpu->isa](job->columns, job->out->sizes[WIDTH], job->pixel,
                                         floats ? floats : x, line->data);
}

static void bilinear_lines(const void *context, int64_t begin, int64_t end, size_t worker) {
  const lines_job *job = context;
  int64_t bytes = line_bytes(job->call);
  char *room = job->lines + worker_bytes(job->call) * (int64_t)worker;
  float *floats = blends_q8(job->call) ? (float *)(room + 2 * bytes) : NULL;
  widened_line upper = {INT64_MIN, room}, lower = {INT64_MIN, room + bytes};
  for (int64_t line = begin; line < end; line++) {
    wick_neighbours sources = source_lines(job, line);
    if (lower.source == sources.first && upper.source != sources.first) {
      widened_line spent = upper;
      upper = lower;
      lower = spent;
    }
    widen(job, sources.first, floats, &upper);
    widen(job, sources.second, floats, &lower);
    void *y = wick_at(job->out, line * job->line);
    wick_f32_blend[job->call->cpu->isa](job->line, upper.data, lower.data, (float)sources.weight,
                                        floats ? floats : y);
    if (floats) convert_line(job, job->to_q8, job->line, floats, y);
  }
}

void wick_resize_lines(const wick_call *call, const wick_resize_axis axes[2]) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *out = wick_out(call, 0);
  wick_neighbours *table = call->scratch;
  for (int64_t x = 0; x < axes[1].to; x++)
    table[x] = neighbours_of(&axes[1], input->strides[WIDTH], x);
  lines_job job = {.call = call,
                   .input = input,
                   .out = out,
                   .rows = axes[0],
                   .columns = table,
                   .pixel = pixel_length(call),
                   .line = axes[1].to * pixel_length(call),
                   .lines = (char *)call->scratch + table_bytes(call)};
  if (blends_q8(call)) {
    job.to_q8 = wick_q8_job(call);
    job.to_floats = (wick_requantize){
        .x = job.to_q8.x,
        .y.dtype = WICK_FLOAT32,
        .params = {
            .x_zero = job.to_q8.params.x_zero, .scale = 1, .min = -INFINITY, .max = INFINITY}};
    job.to_q8.x = job.to_floats.y;
  }
  wick_parallel(&call->cpu->threads, wick_numel(out) / job.line, 60 + job.line / 2,
                axes[0].filter == WICK_LINEAR ? bilinear_lines : nearest_lines, &job);
}
