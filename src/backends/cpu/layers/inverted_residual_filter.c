// The depthwise layer of an inverted residual, on each of its kernels.
#include <math.h>
#include <string.h>

#include "backends/cpu/kernels/depthwise_square.h"
#include "backends/cpu/layers/depthwise.h"
#include "backends/cpu/layers/depthwise_int8.h"
#include "backends/cpu/layers/inverted_residual.h"

// The input lines under a step's outputs, for a kernel that takes them all at once.
enum { MOST_LINES = 2 * WICK_BLOCK_STEP_PIXELS + WICK_DEPTHWISE_MAX_ROWS };

// What a row of the filter reads for a line of the output, or NULL if that is all padding.
static const void *row_under(const wick_block_job *job, const wick_block_part *part, int64_t line,
                             int64_t tap_z, int64_t tap_y) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1], *x = &job->window.axes[2];
  int64_t plane = wick_block_source(job, 0, part->plane, tap_z),
          source = wick_block_source(job, 1, line, tap_y);
  if (plane < 0 || source < 0 || part->inputs.begin == part->inputs.end) return NULL;
  if (job->ring_lines) return wick_block_ring_line(job, part, tap_z, source);
  int64_t first = ((part->image * z->input + plane) * y->input + source) * x->input;
  return wick_at(wick_arg_tensor(job->call, 0),
                 (first + part->inputs.begin) * job->channels + part->channel);
}

// Lists those that are not, and returns their count.
static int64_t list_rows(const wick_block_job *job, const wick_block_part *part, int64_t line,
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

// Where a part's results go: to the projection, or to their place in the output.
typedef struct filter_target {
  char *data;
  int64_t stride, line_stride;  // in elements
} filter_target;

static filter_target target_of(const wick_block_job *job, const wick_block_part *part) {
  if (job->project.weight)
    return (filter_target){part->filtered, job->pixel, part->width * job->pixel};
  const wick_tensor *out = wick_out(job->call, 0);
  int64_t stride = wick_pixel_stride(out);
  return (filter_target){
      wick_at(out, wick_block_first_pixel(job, part, part->line) * stride + part->channel), stride,
      job->window.axes[2].output * stride};
}

static int64_t left_padding(const wick_block_job *job, const wick_block_part *part) {
  const wick_axis *x = &job->window.axes[2];
  return x->pad_before + part->inputs.begin - part->column * x->stride;
}

// Sums that are to be converted go to the scratch, line after line.
static filter_target sums_of(const wick_block_job *job, const wick_block_part *part,
                             filter_target target) {
  if (!wick_depthwise_converts(&job->filter)) return target;
  return (filter_target){(char *)(part->ring + job->ring_floats), job->pixel,
                         part->width * job->pixel};
}

// The first line's, but for its rows.
static wick_depthwise begin_row(const wick_block_job *job, const wick_block_part *part,
                                filter_target sums) {
  wick_depthwise row = wick_depthwise_begin(&job->filter, job->filter_weights, &job->window.axes[2],
                                            part->channel, part->channels);
  row.input_width = part->inputs.end - part->inputs.begin;
  row.input_stride = wick_block_input_stride(job);
  row.output = (float *)sums.data;
  row.output_width = part->width;
  row.output_stride = sums.stride;
  return row;
}

static void *target_line(const wick_block_job *job, filter_target target, int64_t index) {
  return target.data +
         index * target.line_stride * wick_dtypes[job->filter.params->types.output].size;
}

static void filter_lines(const wick_block_job *job, const wick_block_part *part,
                         filter_target target) {
  const wick_layer *filter = &job->filter;
  wick_filter_row rows[WICK_DEPTHWISE_MAX_ROWS];
  wick_depthwise row = begin_row(job, part, sums_of(job, part, target));
  row.rows = rows;
  for (int64_t line = part->line; line < part->line_end; line++) {
    void *y = target_line(job, target, line - part->line);
    row.row_count = list_rows(job, part, line, &row, rows);
    if (!wick_depthwise_converts(filter)) row.output = y;
    wick_depthwise_run(filter, &job->window.axes[2], part->column, part->inputs.begin, &row);
    wick_depthwise_finish(filter, &row, part->channel, y, target.stride);
  }
}

// The filter's planes add up in the output, and the last that is not in the padding clamps.
static void filter_square(const wick_block_job *job, const wick_block_part *part,
                          filter_target target) {
  const wick_axis *y = &job->window.axes[1];
  const float *inputs[MOST_LINES];
  filter_target sums = sums_of(job, part, target);
  wick_depthwise row = begin_row(job, part, sums);
  row.pad_left = left_padding(job, part);
  wick_square_depthwise square = {row, inputs, part->line_end - part->line, sums.line_stride,
                                  false};
  int64_t last = job->window.axes[0].kernel - 1;
  while (last > 0 && wick_block_source(job, 0, part->plane, last) < 0) last--;
  for (int64_t tap = 0; tap <= last; tap++) {
    if (tap < last && wick_block_source(job, 0, part->plane, tap) < 0) continue;
    for (int64_t i = 0; i < (square.lines - 1) * y->stride + y->kernel; i++)
      inputs[i] = row_under(job, part, part->line, tap, i);
    square.row.weights = row.weights + wick_depthwise_offset(&row, tap * y->kernel);
    square.row.min = tap < last ? -INFINITY : row.min;
    square.row.max = tap < last ? INFINITY : row.max;
    wick_f32_square_depthwise[job->call->cpu->isa]->run(&square);
    square.accumulates = true;
  }
  int64_t lines = target.line_stride == part->width * target.stride ? square.lines : 1;
  row.output_width *= lines;
  for (int64_t line = 0; line < square.lines; line += lines) {
    row.output = square.row.output + line * sums.line_stride;
    wick_depthwise_finish(&job->filter, &row, part->channel, target_line(job, target, line),
                          target.stride);
  }
}

static void filter_bytes(const wick_block_job *job, const wick_block_part *part,
                         filter_target target) {
  const wick_axis *z = &job->window.axes[0], *y = &job->window.axes[1];
  const uint8_t *rows[MOST_LINES + WICK_DEPTHWISE_WORD_ROWS];
  uint8_t *padding = (uint8_t *)(part->ring + job->ring_floats);
  wick_int8_depthwise filter =
      wick_int8_depthwise_begin(&job->filter, job->filter_weights, part->channel);
  bool shares_rows = z->kernel == 1 && y->dilation == 1 && y->stride <= 2, has_padding = false;
  filter.rows = rows;
  filter.lines = shares_rows ? part->line_end - part->line : 1;
  filter.line_step = y->stride;
  filter.channels = part->channels;
  filter.input_width = part->inputs.end - part->inputs.begin;
  filter.input_stride = wick_block_input_stride(job);
  filter.pad_left = left_padding(job, part);
  filter.output_width = part->width;
  filter.output_stride = target.stride;
  filter.output_line_stride = target.line_stride;
  for (int64_t line = part->line; line < part->line_end; line += filter.lines) {
    int64_t count = 0;
    for (int64_t tap_z = 0; tap_z < z->kernel; tap_z++) {
      for (int64_t i = 0; i < (filter.lines - 1) * y->stride + y->kernel; i++) {
        const uint8_t *input = row_under(job, part, line, tap_z, i);
        if (!input && !has_padding)
          memset(padding, filter.input_zero, (size_t)(filter.input_width * filter.input_stride));
        has_padding |= !input;
        rows[count++] = input ? input : padding;
      }
    }
    for (int64_t i = 1; count > 0 && i < WICK_DEPTHWISE_WORD_ROWS; i++, count++)
      rows[count] = rows[count - 1];  // fills the last word, and weighs nothing
    filter.output = (uint8_t *)target.data + (line - part->line) * target.line_stride;
    wick_int8_depthwise_kernels[job->call->cpu->dot]->run(&filter);
  }
}

void wick_block_filter(const wick_block_job *job, const wick_block_part *part) {
  (job->reads_bytes ? filter_bytes
   : job->is_square ? filter_square
                    : filter_lines)(job, part, target_of(job, part));
}
