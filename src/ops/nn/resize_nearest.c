// Resizes by the nearest pixel in any dtype, a line of the output at a time.
#include <string.h>

#include "ops/nn/image_line.h"
#include "ops/nn/resize.h"
#include "ops/nn/window.h"

typedef struct nearest_job {
  wick_tensor input, out;  // of five dimensions
  const wick_resize_axis *axes;
  const int64_t *columns;  // each one's offset in a line of the input, in bytes
  int64_t channels;        // of a pixel: all or 1
} nearest_job;

int64_t wick_resize_nearest_scratch(const wick_call *call) {
  return wick_size(wick_out(call, 0), -1) * (int64_t)sizeof(int64_t);
}

WICK_INLINE void pick_pixels(const nearest_job *job, int64_t bytes, int64_t step, const char *from,
                             char *to) {
  const int64_t *columns = job->columns;
  for (int64_t x = 0, width = job->out.sizes[4]; x < width; x++)
    memcpy(to + x * step, from + columns[x], (size_t)bytes);
}

static void pick_line(const nearest_job *job, const char *from, char *to) {
  int64_t item = wick_item_size(&job->out), step = job->out.strides[4] * item;
  switch (job->channels * item) {
    case 1: pick_pixels(job, 1, step, from, to); break;
    case 3: pick_pixels(job, 3, step, from, to); break;
    case 4: pick_pixels(job, 4, step, from, to); break;
    case 12: pick_pixels(job, 12, step, from, to); break;
    case 64: pick_pixels(job, 64, step, from, to); break;
    default: pick_pixels(job, job->channels * item, step, from, to);
  }
}

static void nearest_lines(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const nearest_job *job = context;
  const wick_tensor *input = &job->input, *out = &job->out;
  bool is_dense = out->strides[4] == job->channels;
  size_t bytes = (size_t)(out->sizes[4] * job->channels * wick_item_size(out));
  const char *last_from = NULL, *last_to = NULL;
  wick_image_line line = wick_image_line_at(out, job->channels, begin);
  for (int64_t i = begin; i < end; i++, wick_image_line_next(out, job->channels, &line)) {
    wick_image_line source = line;
    source.z = (int64_t)wick_resize_source(&job->axes[0], line.z);
    source.y = (int64_t)wick_resize_source(&job->axes[1], line.y);
    const char *from = wick_image_line_data(input, source);
    char *to = wick_image_line_data(out, line);
    if (is_dense && last_to && from == last_from) {
      memcpy(to, last_to, bytes);
    } else {
      pick_line(job, from, to);
    }
    last_from = from;
    last_to = to;
  }
}

void wick_resize_nearest(const wick_call *call, const wick_resize_axis axes[3]) {
  const wick_tensor *out = wick_out(call, 0);
  int64_t *columns = call->scratch;
  nearest_job job = {.input = wick_window_tensor(wick_arg_tensor(call, 0), out->rank - 2),
                     .out = wick_window_tensor(out, out->rank - 2),
                     .axes = axes,
                     .columns = columns,
                     .channels = wick_min(wick_resize_channels(out),
                                          wick_resize_channels(wick_arg_tensor(call, 0)))};
  int64_t step = job.input.strides[4] * wick_item_size(out), length = axes[2].to * job.channels;
  for (int64_t x = 0; x < axes[2].to; x++)
    columns[x] = (int64_t)wick_resize_source(&axes[2], x) * step;
  wick_parallel(&call->cpu->threads, wick_numel(out) / length, 40 + length / 2, nearest_lines,
                &job);
}
