#include "ops/nn/pool.h"

#include <math.h>

#include "kernels/q8/pool.h"
#include "ops/q8/elementwise.h"

enum { SUMMED_CHANNELS = 256 };

static bool pools_q8(const wick_call *call) { return !call->step->op->widens; }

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
  if (pools_q8(call)) wick_tensor_set_channels_last(wick_out(call, 0));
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
} pool_job;

int64_t wick_pool_divisor(const wick_pooling *pooling, const wick_taps taps[3]) {
  if (pooling->is_max || pooling->divisor) return pooling->is_max ? 1 : pooling->divisor;
  int64_t count = 1;
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &pooling->window.axes[i];
    count = wick_size_mul(
        count, pooling->counts_padding
                   ? wick_min(axis->kernel, axis->input + axis->pad_after - taps[i].origin)
                   : taps[i].end - taps[i].first);
  }
  return wick_max(count, 1);
}

// One channel's result so far. Only the field for the dtype counts.
typedef struct pooled {
  double real;
  int64_t whole, index;
} pooled;

static void take_tap(const pool_job *job, int64_t offset, int64_t index, pooled *best) {
  const void *data = job->input.data;
  bool is_whole = job->input.dtype == WICK_INT64;
  int64_t whole = is_whole ? ((const int64_t *)data)[offset] : 0;
  double real = job->input.dtype == WICK_FLOAT32 ? ((const float *)data)[offset]
                : is_whole                       ? 0
                                                 : ((const double *)data)[offset];
  if (!job->pooling->is_max) {
    *best = (pooled){best->real + real, (int64_t)((uint64_t)best->whole + (uint64_t)whole), 0};
  } else if (best->index < 0 ||
             (is_whole ? whole > best->whole : real > best->real || isnan(real))) {
    *best = (pooled){real, whole, index};
  }
}

static void pool_channel(const pool_job *job, const wick_taps taps[3], int64_t from, int64_t to) {
  const wick_axis *axes = job->pooling->window.axes;
  const int64_t *strides = job->input.strides;
  pooled best = job->pooling->is_max ? (pooled){-INFINITY, INT64_MIN, -1} : (pooled){0};
  for (int64_t kz = taps[0].first; kz < taps[0].end; kz++) {
    for (int64_t ky = taps[1].first; ky < taps[1].end; ky++) {
      for (int64_t kx = taps[2].first; kx < taps[2].end; kx++) {
        int64_t z = taps[0].origin + kz * axes[0].dilation,
                y = taps[1].origin + ky * axes[1].dilation;
        int64_t x = taps[2].origin + kx * axes[2].dilation;
        int64_t index = job->pooling->indexes_window ? kx * axes[1].kernel + ky
                                                     : (z * axes[1].input + y) * axes[2].input + x;
        take_tap(job, from + z * strides[2] + y * strides[3] + x * strides[4], index, &best);
      }
    }
  }
  int64_t count = wick_pool_divisor(job->pooling, taps);
  if (job->out.dtype == WICK_INT64) {
    ((int64_t *)job->out.data)[to] =
        count == -1 ? (int64_t) - (uint64_t)best.whole : best.whole / count;
  } else {
    wick_store_real(&job->out, to, best.real / (double)count);
  }
  if (job->indices) job->indices[to] = best.index;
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

static void pool_adjacent_channels(const pool_job *job, const wick_taps taps[3], int64_t from,
                                   int64_t to) {
  const wick_axis *axes = job->pooling->window.axes;
  const int64_t *strides = job->input.strides;
  wick_pool_window window = {.channels = job->channels,
                             .further_planes = taps[0].end - taps[0].first - 1,
                             .plane_stride = strides[2] * axes[0].dilation,
                             .rows = taps[1].end - taps[1].first,
                             .row_stride = strides[3] * axes[1].dilation,
                             .columns = taps[2].end - taps[2].first,
                             .column_stride = strides[4] * axes[2].dilation,
                             .is_max = job->pooling->is_max,
                             .divisor = (float)wick_pool_divisor(job->pooling, taps)};
  for (int i = 0; i < 3 && window.further_planes >= 0 && window.rows && window.columns; i++)
    from += (taps[i].origin + taps[i].first * axes[i].dilation) * strides[2 + i];
  wick_isa isa = job->pooling->call->cpu->isa;
  if (job->out.dtype == WICK_FLOAT32) {
    wick_f32_pool[isa](&window, (const float *)job->input.data + from, (float *)job->out.data + to);
  } else if (window.is_max) {
    wick_q8_pool[isa](&window, job->input.dtype, 0, wick_at(&job->input, from),
                      wick_at(&job->out, to));
  } else {
    average_q8(job, window, from, to);
  }
}

static void pool_windows(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const pool_job *job = context;
  const int64_t *sizes = job->out.sizes, *strides = job->out.strides;
  for (int64_t line = begin / sizes[4]; line * sizes[4] < end; line++) {
    int64_t y = line % sizes[3], z = line / sizes[3] % sizes[2];
    int64_t plane = line / sizes[3] / sizes[2] * job->channels;
    int64_t image = plane / sizes[1], channel = plane % sizes[1];
    int64_t from = image * job->input.strides[0] + channel * job->input.strides[1];
    int64_t start = image * strides[0] + channel * strides[1] + z * strides[2] + y * strides[3];
    wick_taps taps[3] = {wick_pool_taps(job->pooling, 0, z, plane),
                         wick_pool_taps(job->pooling, 1, y, plane)};
    int64_t last = wick_min(end - line * sizes[4], sizes[4]);
    for (int64_t x = wick_max(begin - line * sizes[4], 0); x < last; x++) {
      taps[2] = wick_pool_taps(job->pooling, 2, x, plane);
      int64_t to = start + x * strides[4];
      if (job->has_kernel) pool_adjacent_channels(job, taps, from, to);
      for (int64_t c = 0; !job->has_kernel && c < job->channels; c++)
        pool_channel(job, taps, from + c, to + c * strides[1]);
    }
  }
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
  bool are_adjacent = job.input.strides[1] == 1 && !pooling.varies_by_plane;
  job.channels = are_adjacent ? job.out.sizes[1] : 1;
  job.has_kernel =
      are_adjacent && job.out.dtype == WICK_FLOAT32 && job.out.strides[1] == 1 && !job.indices;
  job.has_kernel |= pools_q8(call);
  int64_t taps = 1;
  for (int i = 0; i < 3; i++) taps = wick_size_mul(taps, pooling.window.axes[i].kernel);
  int64_t cycles = job.has_kernel ? 1 + taps / 16 : 20 + 4 * taps;
  return wick_run_parallel(call, wick_numel(&job.out) / job.channels,
                           wick_size_mul(job.channels, cycles), pool_windows, &job);
}
