// Dense float32 or halves are a sequence of slabs: planes of one channel, or channels-last images.
// The kernels see a slab as rows of several pixels, so that few channels fill whole vectors too.
// The shape alone cuts slabs into the pieces that workers share.
#include "ops/nn/channel_norm.h"

#include <math.h>
#include <string.h>

#include "kernels/image/channel_norm.h"
#include "kernels/vector/cast.h"
#include "ops/core/affine.h"
#include "ops/reduce/variance.h"

enum { WIDEST_VECTOR = 16, SHORTEST_ROW = 64, PIECE_ELEMENTS = 1 << 15, FEWEST_PIECE_ROWS = 64 };
enum { STAGED_FLOATS = 2048, STAGED_ROWS = 4 };  // halves are widened so many at a time

typedef struct slab_job {
  const wick_channel_norm *norm;
  const wick_tensor *x, *y;
  int64_t slabs, channels, length;  // `channels` and `length` are of one slab
  int64_t width, pieces, piece_length;
  double *partials;  // of each piece: a sum for each channel, and then as many sums of squares
  double *rows;      // three for each worker, and then its widened halves
} slab_job;

static int64_t term_count(const wick_tensor *input, bool is_per_image) {
  return (is_per_image ? input->sizes[0] : 1) * input->sizes[1];
}

static slab_job cut_slabs(const wick_tensor *input, bool is_per_image, int64_t channels) {
  slab_job job = {
      .x = input, .slabs = term_count(input, is_per_image) / channels, .channels = channels};
  job.length = wick_numel(input) / job.slabs;
  job.width = channels;
  while (job.width < 4 * SHORTEST_ROW && job.width * 32 <= job.length &&
         (job.width < SHORTEST_ROW || job.width % WIDEST_VECTOR))
    job.width *= 2;
  while (job.width < WIDEST_VECTOR) job.width *= 2;
  job.piece_length = job.width * wick_max(PIECE_ELEMENTS / job.width, FEWEST_PIECE_ROWS);
  job.pieces = wick_ceil_div(job.length, job.piece_length);
  return job;
}

static int64_t partial_count(const slab_job *job) {
  return 2 * job->slabs * job->pieces * job->channels;
}

// Workers' rows lie at least a cache line apart.
static int64_t worker_count(const slab_job *job) {
  int64_t staged = wick_is_half(job->x->dtype) ? STAGED_FLOATS + STAGED_ROWS * job->width : 0;
  return 3 * job->width + staged / 2 + WIDEST_VECTOR;
}

// How many elements the kernels get at once: whole rows, or else all that are `left`.
static int64_t run_length(const slab_job *job, int64_t left) {
  if (!wick_is_half(job->x->dtype)) return left;
  return wick_min(left, wick_round_up(STAGED_FLOATS, STAGED_ROWS * job->width));
}

static const float *floats_at(const slab_job *job, int64_t at, int64_t count, float *staged) {
  if (!wick_is_half(job->x->dtype)) return wick_at(job->x, at);
  wick_halves[job->norm->call->cpu->isa]->widen(job->x->dtype, count, wick_at(job->x, at), staged);
  return staged;
}

// For either layout, since a plan may yet change it.
int64_t wick_channel_norm_scratch(const wick_call *call, bool is_per_image) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int64_t most = 0;
  for (int i = 0; !WICK_DEVICE && i < 2 && wick_numel(input) > 0; i++) {
    slab_job job = cut_slabs(input, is_per_image, i ? input->sizes[1] : 1);
    if (wick_sizes_may_shrink(call)) {  // the widest rows and the shortest pieces of any cut
      job.width = wick_max(job.channels, 8 * SHORTEST_ROW);
      job.pieces = job.length / wick_max(PIECE_ELEMENTS / 2, FEWEST_PIECE_ROWS * job.channels) + 1;
    }
    most = wick_max(most, partial_count(&job) + wick_workers(call) * worker_count(&job));
  }
  return wick_size_mul(wick_size_add(most, wick_size_mul(term_count(input, is_per_image), 3)),
                       sizeof(double));
}

// Returns whether the call's tensors are such slabs.
static bool find_slabs(const wick_channel_norm *norm, slab_job *job) {
  const wick_tensor *input = wick_arg_tensor(norm->call, 0), *out = wick_out(norm->call, 0);
  if (WICK_DEVICE || wick_dtype_compute(input->dtype) != WICK_FLOAT32 ||
      out->dtype != input->dtype || wick_numel(input) == 0 || !wick_same_layout(input, out))
    return false;
  wick_tensor last = *input;
  wick_tensor_set_channels_last(&last);
  bool is_last = wick_same_layout(input, &last);
  bool is_planar = wick_tensor_is_contiguous(input) && (norm->is_per_image || input->sizes[0] == 1);
  if (!is_last && !is_planar) return false;
  *job = cut_slabs(input, norm->is_per_image, is_last ? input->sizes[1] : 1);
  job->norm = norm;
  job->y = out;
  job->partials = norm->shifts + norm->count;
  job->rows = job->partials + partial_count(job);
  return true;
}

// Sums are of distances from a channel's first element, so a large mean costs no precision.
static double origin_of(const slab_job *job, int64_t slab, int64_t channel) {
  float staged = 0, first = *floats_at(job, slab * job->length + channel, 1, &staged);
  return isfinite(first) ? first : 0;
}

static void measure_pieces(const void *context, int64_t begin, int64_t end, size_t worker) {
  const slab_job *job = context;
  int64_t width = job->width, channels = job->channels;
  double *origins = job->rows + worker_count(job) * (int64_t)worker, *sums = origins + width;
  for (int64_t piece = begin; piece < end; piece++) {
    int64_t slab = piece / job->pieces, start = piece % job->pieces * job->piece_length;
    for (int64_t c = 0; (piece == begin || start == 0) && c < channels; c++) {
      double origin = origin_of(job, slab, c);
      for (int64_t i = c; i < width; i += channels) origins[i] = origin;
    }
    memset(sums, 0, (size_t)(2 * width) * sizeof(double));
    int64_t stop = wick_min(job->length, start + job->piece_length);
    for (int64_t count = 0; start < stop; start += count) {
      count = run_length(job, stop - start);
      const float *x =
          floats_at(job, slab * job->length + start, count, (float *)(origins + 3 * width));
      wick_f32_column_moments[job->norm->call->cpu->isa](count, width, x, origins, sums,
                                                         sums + width);
    }
    double *partials = job->partials + 2 * piece * channels;
    for (int64_t c = 0; c < channels; c++) {
      double sum = 0, squares = 0;
      for (int64_t i = c; i < width; i += channels) sum += sums[i], squares += sums[width + i];
      partials[c] = sum;
      partials[channels + c] = squares;
    }
  }
}

static void merge_pieces(const slab_job *job, int64_t slab) {
  int64_t channels = job->channels;
  double *sums = job->partials + 2 * slab * job->pieces * channels;
  double count = (double)job->length / (double)channels;
  for (int64_t piece = 1; piece < job->pieces; piece++) {
    for (int64_t i = 0; i < 2 * channels; i++) sums[i] += sums[2 * piece * channels + i];
  }
  for (int64_t c = 0; c < channels; c++) {
    double offset = sums[c] / count, spread = sums[channels + c] / count - offset * offset;
    job->norm->means[slab * channels + c] = origin_of(job, slab, c) + offset;
    job->norm->scales[slab * channels + c] = spread < 0 ? 0 : spread;
  }
}

static void scale_pieces(const void *context, int64_t begin, int64_t end, size_t worker) {
  const slab_job *job = context;
  const wick_channel_norm *norm = job->norm;
  int64_t width = job->width, channels = job->channels;
  float *terms = (float *)(job->rows + worker_count(job) * (int64_t)worker),
        *staged = terms + 6 * width;
  wick_isa isa = norm->call->cpu->isa;
  bool is_half = wick_is_half(job->y->dtype);
  for (int64_t piece = begin; piece < end; piece++) {
    int64_t slab = piece / job->pieces, start = piece % job->pieces * job->piece_length;
    for (int64_t c = 0; (piece == begin || start == 0) && c < channels; c++) {
      int64_t at = slab * channels + c;
      float mean = (float)norm->means[at], scale = (float)norm->scales[at],
            shift = (float)norm->shifts[at];
      for (int64_t i = c; i < width; i += channels)
        terms[i] = mean, terms[width + i] = scale, terms[2 * width + i] = shift;
    }
    int64_t stop = wick_min(job->length, start + job->piece_length);
    for (int64_t count = 0; start < stop; start += count) {
      int64_t at = slab * job->length + start;
      count = run_length(job, stop - start);
      void *y = wick_at(job->y, at);
      wick_f32_column_scale[isa](count, width, floats_at(job, at, count, staged), terms,
                                 is_half ? staged : y);
      if (is_half) wick_halves[isa]->narrow(job->y->dtype, count, staged, y);
    }
  }
}

static bool run_pieces(const slab_job *job, wick_range_fn *fn) {
  return wick_parallel(&job->norm->call->cpu->threads, job->slabs * job->pieces,
                       60 + wick_min(job->length, job->piece_length) / 3, fn, job);
}

// One of the arrays, as a tensor that broadcasts to the input.
static wick_tensor terms_tensor(const wick_channel_norm *norm, double *values) {
  wick_tensor t = *wick_arg_tensor(norm->call, 0);
  t.dtype = WICK_FLOAT64;
  t.data = values;
  for (int d = 2; d < t.rank; d++) t.sizes[d] = 1;
  if (!norm->is_per_image) t.sizes[0] = 1;
  wick_tensor_lay_out(&t, NULL);
  return t;
}

wick_channel_norm wick_channel_norm_measure(const wick_call *call, bool is_per_image) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int64_t count = term_count(input, is_per_image);
  double *room = call->scratch;
  wick_channel_norm norm = {call, is_per_image, count, room, room + count, room + 2 * count};
  slab_job job;
  if (find_slabs(&norm, &job)) {
    run_pieces(&job, measure_pieces);
    for (int64_t slab = 0; slab < job.slabs; slab++) merge_pieces(&job, slab);
  } else {
    wick_tensor means = terms_tensor(&norm, norm.means),
                variances = terms_tensor(&norm, norm.scales);
    wick_moments(call, input, is_per_image ? ~3u : ~2u, 0, &means, &variances);
  }
  return norm;
}

wick_status wick_channel_norm_apply(const wick_channel_norm *norm) {
  slab_job job;
  if (find_slabs(norm, &job)) {
    run_pieces(&job, scale_pieces);
    return WICK_OK;
  }
  wick_tensor means = terms_tensor(norm, norm->means), scales = terms_tensor(norm, norm->scales),
              shifts = terms_tensor(norm, norm->shifts);
  return wick_center_and_scale(norm->call, wick_out(norm->call, 0), wick_arg_tensor(norm->call, 0),
                               &means, &scales, &shifts);
}
