#include "ops/nn/pool.h"

#include <math.h>

#include "kernels/q8/pool.h"
#include "kernels/simd/names.h"
#include "ops/nn/image_line.h"
#include "ops/q8/elementwise.h"

enum { SUMMED_CHANNELS = 256, FEW_CHANNELS = 4, NARROW_LINE = 16, LONGEST_FLOAT_SUM = 256 };
enum { PLACED_AT_ONCE = WICK_DEVICE ? 1 : 32 };

static bool pools_q8(const wick_call *call) { return !call->step->op->widens; }

// Quantized values and halves come channels-last, and always take the kernel.
static bool pools_pixels(const wick_call *call) { return call->step->op->layouts != NULL; }

wick_status wick_pool_check(const wick_call *call, int rank, uint32_t dtypes) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  if (!pools_q8(call)) WICK_TRY(wick_require_dtype(call, input->dtype, dtypes));
  WICK_TRY(wick_require_rank(call, input, "the input", rank + 1, rank + 2));
  for (int d = -rank - 1; d < 0; d++) {
    WICK_REQUIRE(call, wick_size(input, d) > 0, "the input of shape %s has nothing to pool",
                 wick_shape(input).text);
  }
  return WICK_OK;
}

wick_status wick_pool_check_gradient(const wick_call *call, const wick_tensor *gradient,
                                     const wick_tensor *pooled) {
  WICK_REQUIRE(call, wick_same_shape(gradient, pooled),
               "the gradient has shape %s, but the pooling gives %s", wick_shape(gradient).text,
               wick_shape(pooled).text);
  return WICK_OK;
}

void wick_pool_set_sizes(const wick_pooling *pooling, wick_tensor *t) {
  for (int i = 3 - pooling->window.rank; i < 3; i++)
    t->sizes[t->rank - 3 + i] = pooling->window.axes[i].output;
}

// A sliding window takes at least six arguments, and the others at most four.
static wick_status read_pooling(const wick_call *call, wick_pooling *pooling) {
  bool slides = call->step->args.count > 4;
  return slides ? wick_pool_read_sliding(call, pooling) : wick_pool_read_adaptive(call, pooling);
}

wick_status wick_pool_shape(const wick_call *call) {
  wick_pooling pooling;
  WICK_TRY(read_pooling(call, &pooling));
  *wick_out(call, 0) = *wick_arg_tensor(call, 0);
  wick_pool_set_sizes(&pooling, wick_out(call, 0));
  if (pools_pixels(call)) wick_tensor_set_channels_last(wick_out(call, 0));
  if (call->step->outs.count > 1) {
    *wick_out(call, 1) = *wick_out(call, 0);
    wick_out(call, 1)->dtype = WICK_INT64;
  }
  return WICK_OK;
}

typedef struct pool_job {
  const wick_pooling *pooling;
  wick_tensor input, out;  // of five dimensions
  int64_t *indices;        // NULL, or laid out as `out` is
  int64_t channels;        // that share a window: all or 1
  bool has_kernel;
  bool is_along_line;       // the kernel's lanes are neighbouring windows of one channel
  wick_positions interior;  // of the windows of a line that have all their taps
  int64_t index_steps[3];   // along each axis of the input, or of the window
} pool_job;

int64_t wick_pool_divisor(const wick_pooling *pooling, const wick_taps taps[3]) {
  if (pooling->is_max || pooling->divisor) return pooling->is_max ? 1 : pooling->divisor;
  int64_t count = 1;
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &pooling->window.axes[i];
    int64_t length = pooling->counts_padding
                         ? wick_min(axis->kernel, axis->input + axis->pad_after - taps[i].origin)
                         : taps[i].end - taps[i].first;
    count = (count | length) >> 28 ? wick_size_mul(count, length) : count * length;
  }
  return wick_max(count, 1);
}

// Of `count` windows of a line, which have the same taps; all but the divisor. Returns the offset
// of the first tap.
WICK_INLINE int64_t describe_windows(const pool_job *job, const wick_taps taps[3], int64_t count,
                                     int64_t to, wick_pool_window *window, wick_pool_row *row) {
  const wick_pooling *pooling = job->pooling;
  const wick_axis *axes = pooling->window.axes;
  const int64_t *strides = job->input.strides;
  *window = (wick_pool_window){.channels = job->channels,
                               .further_planes = taps[0].end - taps[0].first - 1,
                               .plane_stride = strides[2] * axes[0].dilation,
                               .rows = taps[1].end - taps[1].first,
                               .row_stride = strides[3] * axes[1].dilation,
                               .columns = taps[2].end - taps[2].first,
                               .column_stride = strides[4] * axes[2].dilation,
                               .is_max = pooling->is_max};
  bool has_taps = window->further_planes >= 0 && window->rows && window->columns;
  *row = (wick_pool_row){.windows = count,
                         .x = {has_taps ? strides[4] * axes[2].stride : 0, strides[1]},
                         .y = {job->out.strides[4], job->out.strides[1]},
                         .indices = job->indices ? job->indices + to : NULL,
                         .first_index = has_taps ? 0 : -1};
  int64_t offset = 0;
  for (int i = 0; i < 3 && has_taps; i++) {
    int64_t first = taps[i].origin + taps[i].first * axes[i].dilation;
    offset += first * strides[2 + i];
    row->first_index += (pooling->indexes_window ? taps[i].first : first) * job->index_steps[i];
    row->tap_steps[i] = (pooling->indexes_window ? 1 : axes[i].dilation) * job->index_steps[i];
    row->index.window = pooling->indexes_window ? 0 : axes[2].stride;
  }
  return offset;
}

// In parts, which the compiler keeps in vectors.
static double sum_floats(const float *x, int64_t count) {
  double parts[8] = {0}, sum = 0;
  int64_t i = 0;
  for (; count - i >= 8; i += 8) {
    for (int j = 0; j < 8; j++) parts[j] += x[i + j];
  }
  for (; i < count; i++) sum += x[i];
  return sum + ((parts[0] + parts[4]) + (parts[2] + parts[6])) +
         ((parts[1] + parts[5]) + (parts[3] + parts[7]));
}

// Pools one channel of `count` windows of a line, which have the same taps. They slide, or lie
// `shifts` from the first. The first of equal maxima wins, or the last NaN.
WICK_INLINE void pool_channel_as(const pool_job *job, wick_dtype dtype, bool is_max,
                                 const wick_taps taps[3], int64_t count, const int64_t *shifts,
                                 int64_t from, int64_t to) {
  const void *x = job->input.data;
  void *y = job->out.data;
  bool is_whole = dtype == WICK_INT64;
  wick_pool_window window;
  wick_pool_row row;
  from += describe_windows(job, taps, count, to, &window, &row);
  int64_t divisor = is_max ? 1 : wick_pool_divisor(job->pooling, taps);
  for (int64_t w = 0; w < count; w++, to += row.y.window) {
    int64_t start = from + (shifts ? shifts[w] * job->input.strides[4] : w * row.x.window);
    double real = is_max ? -INFINITY : 0;
    int64_t whole = is_max ? INT64_MIN : 0, best = 0;
    for (int64_t z = 0; z <= window.further_planes; z++) {
      for (int64_t line = 0; line < window.rows; line++) {
        int64_t at = start + z * window.plane_stride + line * window.row_stride,
                index = z * row.tap_steps[0] + line * row.tap_steps[1];
        if (!is_max && dtype == WICK_FLOAT32 && window.column_stride == 1) {
          real += sum_floats((const float *)x + at, window.columns);
          continue;
        }
        for (int64_t i = 0; i < window.columns; i++, at += window.column_stride) {
          KEEP_TURNS_APART(i);
          int64_t integer = is_whole ? ((const int64_t *)x)[at] : 0;
          double value = dtype == WICK_FLOAT32 ? ((const float *)x)[at]
                         : is_whole            ? 0
                                               : ((const double *)x)[at];
          int64_t wins = is_whole ? integer > whole : (value > real) | (value != value);
          best += (index + i * row.tap_steps[2] - best) & -wins;
          whole =
              is_max ? wick_max(whole, integer) : (int64_t)((uint64_t)whole + (uint64_t)integer);
          real = !is_max ? real + value : value != value ? value : value > real ? value : real;
        }
      }
    }
    if (is_whole) {
      ((int64_t *)y)[to] = divisor == -1 ? (int64_t) - (uint64_t)whole : whole / divisor;
    } else if (dtype == WICK_FLOAT32) {
      ((float *)y)[to] = (float)(real / (double)divisor);
    } else {
      ((double *)y)[to] = real / (double)divisor;
    }
    if (is_max && job->indices)
      job->indices[to] = row.first_index + (shifts ? shifts[w] : w * row.index.window) + best;
  }
}

static void pool_channel(const pool_job *job, const wick_taps taps[3], int64_t count,
                         const int64_t *shifts, int64_t from, int64_t to) {
  wick_dtype dtype = job->input.dtype;
  bool is_max = job->pooling->is_max;
  if (!WICK_DEVICE && dtype == WICK_FLOAT32 && is_max) {
    pool_channel_as(job, WICK_FLOAT32, true, taps, count, shifts, from, to);
  } else if (!WICK_DEVICE && dtype == WICK_FLOAT64 && !is_max) {
    pool_channel_as(job, WICK_FLOAT64, false, taps, count, shifts, from, to);
  } else {
    pool_channel_as(job, dtype, is_max, taps, count, shifts, from, to);
  }
}

static void average_q8(const pool_job *job, wick_pool_window window, int64_t from, int64_t to) {
  const wick_call *call = job->pooling->call;
  _Alignas(WICK_ALIGNMENT) int32_t sums[SUMMED_CHANNELS];
  wick_requantize mean = {.rows = 1,
                          .x = {sums, 0, WICK_INT32},
                          .y.dtype = job->out.dtype,
                          .params = wick_q8_mean(call->step->attributes, window.divisor),
                          .rounds = true};
  for (int64_t c = 0; c < job->channels; c += SUMMED_CHANNELS) {
    mean.columns = window.channels = wick_min(job->channels - c, SUMMED_CHANNELS);
    mean.y.data = wick_at(&job->out, to + c);
    wick_q8_pool[call->cpu->isa](&window, job->input.dtype, mean.params.x_zero,
                                 wick_at(&job->input, from + c), sums);
    wick_requantize_rows[call->cpu->isa](&mean);
  }
}

// Pools `count` windows of a line, which have the same taps.
static void pool_with_kernel(const pool_job *job, const wick_taps taps[3], int64_t count,
                             int64_t from, int64_t to) {
  const wick_pooling *pooling = job->pooling;
  wick_pool_window window;
  wick_pool_row row;
  from += describe_windows(job, taps, count, to, &window, &row);
  window.divisor = (float)wick_pool_divisor(pooling, taps);
  if (job->is_along_line) {
    window.channels = count;
    row.windows = 1;
    row.x.channel = row.x.window, row.y.channel = row.y.window;
    row.index.channel = row.index.window;
  }
  wick_isa isa = pooling->call->cpu->isa;
  if (!pools_q8(pooling->call)) {
    window.dtype = job->input.dtype;
    row.writes_halves = wick_is_half(job->out.dtype);
    wick_f32_pool_row[isa](&window, &row, wick_at(&job->input, from), wick_at(&job->out, to));
    return;
  }
  for (int64_t i = 0; i < count; i++, from += row.x.window, to += row.y.window) {
    if (!window.is_max) average_q8(job, window, from, to);
    if (window.is_max)
      wick_q8_pool[isa](&window, job->input.dtype, 0, wick_at(&job->input, from),
                        wick_at(&job->out, to));
  }
}

static void pool_windows(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const pool_job *job = context;
  const wick_tensor *out = &job->out;
  int64_t width = out->sizes[4], x = begin % width;
  wick_image_line line = wick_image_line_at(out, job->channels, begin / width);
  wick_line_taps columns;
  columns.plane = -1;
  for (end -= begin - x; end > 0; end -= width, x = 0) {
    int64_t plane = line.image * out->sizes[1] + line.channel;
    int64_t from = line.image * job->input.strides[0] + line.channel * job->input.strides[1];
    wick_taps taps[3] = {wick_pool_taps(job->pooling, 0, line.z, plane),
                         wick_pool_taps(job->pooling, 1, line.y, plane)};
    for (int64_t last = wick_min(end, width), count; x < last; x += count) {
      bool is_interior = x >= job->interior.first && x < job->interior.end;
      count = is_interior ? wick_min(job->interior.end, last) - x : 1;
      taps[2] = wick_pool_column_taps(job->pooling, &columns, x, plane);
      int64_t shifts[PLACED_AT_ONCE];
      bool is_shifted = job->pooling->varies_by_plane;  // such windows all have one size
      if (is_shifted) count = wick_min(last - x, PLACED_AT_ONCE);
      for (int64_t i = 0; is_shifted && i < count; i++)
        shifts[i] =
            wick_pool_column_taps(job->pooling, &columns, x + i, plane).origin - taps[2].origin;
      int64_t to = wick_image_line_offset(out, line) + x * out->strides[4];
      if (job->has_kernel) pool_with_kernel(job, taps, count, from, to);
      for (int64_t c = 0; !job->has_kernel && c < job->channels; c++)
        pool_channel(job, taps, count, is_shifted ? shifts : NULL, from + c,
                     to + c * out->strides[1]);
    }
    wick_image_line_next(out, job->channels, &line);
  }
}

// Decides what the kernel's lanes are, if it can be used.
static void choose_lanes(pool_job *job, int64_t taps) {
  const wick_pooling *pooling = job->pooling;
  const wick_axis *axes = pooling->window.axes;
  int64_t channels = job->out.sizes[1];
  bool are_adjacent = job->input.strides[1] == 1 && !pooling->varies_by_plane;
  job->channels = are_adjacent ? channels : 1;
  int64_t positions =
      pooling->indexes_window ? taps : axes[0].input * axes[1].input * axes[2].input;
  bool can_gather =
      wick_tensor_span(&job->input) <= INT32_MAX && (pooling->is_max || taps <= LONGEST_FLOAT_SUM);
  job->has_kernel = pools_pixels(pooling->call) ||
                    (job->out.dtype == WICK_FLOAT32 && !pooling->varies_by_plane &&
                     (!job->indices || positions < 1 << 24) && (are_adjacent || can_gather));
  if (job->has_kernel) job->channels = channels;
  job->index_steps[0] = axes[1].input * axes[2].input;
  job->index_steps[1] = pooling->indexes_window ? 1 : axes[2].input;
  job->index_steps[2] = pooling->indexes_window ? axes[1].kernel : 1;
  if (pooling->place) return;
  job->interior = wick_axis_positions(&axes[2], 0, 0, axes[2].input);
  job->interior.end = wick_axis_positions(&axes[2], axes[2].kernel - 1, 0, axes[2].input).end;
  job->is_along_line =
      job->has_kernel && !pools_pixels(pooling->call) && can_gather &&
      (channels < FEW_CHANNELS || (!are_adjacent && axes[2].output >= NARROW_LINE));
  if (job->is_along_line) job->channels = 1;
}

bool wick_pool_writes_channels(const wick_call *call, const wick_tensor *part) {
  (void)call;
  return part->strides[1] == 1;
}

wick_status wick_pool_run(const wick_call *call) {
  wick_pooling pooling;
  WICK_TRY(read_pooling(call, &pooling));
  pool_job job = {.pooling = &pooling,
                  .input = wick_window_tensor(wick_arg_tensor(call, 0), pooling.window.rank),
                  .out = wick_window_tensor(wick_out(call, 0), pooling.window.rank),
                  .indices = call->step->outs.count > 1 ? wick_out(call, 1)->data : NULL};
  int64_t taps = 1;
  for (int i = 0; i < 3; i++) taps = wick_size_mul(taps, pooling.window.axes[i].kernel);
  choose_lanes(&job, taps);
  int64_t stride = job.input.strides[job.is_along_line ? 4 : 1];
  bool gathers = stride != 1 || (job.is_along_line && pooling.window.axes[2].stride != 1);
  int64_t cycles = !job.has_kernel ? 20 + 4 * taps : gathers ? 2 + taps : 1 + taps / 16;
  return wick_run_parallel(call, wick_numel(&job.out) / job.channels,
                           wick_size_mul(job.channels, cycles), pool_windows, &job);
}
