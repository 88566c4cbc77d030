// grid_sampler_2d and grid_sampler_3d read the input at the points of a grid, whose coordinates run
// from -1 to 1 and are listed from the last axis to the first.
#include <math.h>

#include "kernels/image/grid_sample.h"
#include "ops/nn/stencil.h"
#include "ops/ops.h"

enum { INPUT, GRID, MODE, PADDING, ALIGNS_CORNERS };

static wick_status grid_sample_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, INPUT), *grid = wick_arg_tensor(call, GRID);
  wick_tensor *out = wick_out(call, 0);
  int axes = call->step->op == &wick_op_grid_sample3d ? 3 : 2;
  int64_t mode = wick_arg_int(call, MODE), padding = wick_arg_int(call, PADDING);
  WICK_TRY(wick_require_dtype(call, input->dtype, WICK_FLOATS));
  WICK_TRY(wick_require_same_dtype(call, input, grid, "the grid"));
  WICK_TRY(wick_require_rank(call, input, "the input", axes + 2, axes + 2));
  WICK_TRY(wick_require_rank(call, grid, "the grid", axes + 2, axes + 2));
  WICK_REQUIRE(call, grid->sizes[0] == input->sizes[0] && wick_size(grid, -1) == axes,
               "a grid of shape %s does not suit an input of shape %s", wick_shape(grid).text,
               wick_shape(input).text);
  WICK_REQUIRE(call, mode >= WICK_GRID_LINEAR && mode <= WICK_GRID_CUBIC,
               "there is no interpolation mode %" PRId64, mode);
  WICK_REQUIRE(call, padding >= WICK_GRID_ZEROS && padding <= WICK_GRID_REFLECTION,
               "there is no padding mode %" PRId64, padding);
  *out = *input;
  for (int d = 2; d < out->rank; d++) {
    WICK_REQUIRE(call, input->sizes[d] > 0, "the input of shape %s has nothing to sample",
                 wick_shape(input).text);
    out->sizes[d] = grid->sizes[d - 1];
  }
  if (!wick_tensor_fits(out)) return WICK_OK;  // the caller reports it
  wick_tensor_lay_out(out, NULL);
  if (input->strides[1] == 1 && input->sizes[1] > 1) wick_tensor_set_channels_last(out);
  return WICK_OK;
}

typedef struct grid_job {
  const wick_tensor *input, *grid, *out;
  int64_t mode, padding;
  bool aligns_corners;
  wick_isa isa;
  int64_t points;  // of one image
} grid_job;

// Brings a position inside an axis, unless the padding is zeros. PyTorch takes NaN to the first
// pixel in two dimensions, and to the last in three.
static double pad(const grid_job *job, double at, double size) {
  if (job->padding == WICK_GRID_REFLECTION) {
    double margin = job->aligns_corners ? 0 : 0.5, span = size - 1 + 2 * margin;
    double phase = fmod(fabs(wick_in_precision(job->input->dtype, at + margin)), 2 * span);
    at = (phase < span ? phase : 2 * span - phase) - margin;
  }
  if (job->padding == WICK_GRID_ZEROS) return at;
  if (isnan(at)) return job->input->rank == 4 ? 0 : size - 1;
  return at < 0 ? 0 : at < size - 1 ? at : size - 1;
}

// Returns whether the position is finite.
static bool weigh_point(const grid_job *job, double coordinate, double size,
                        wick_stencil *stencil) {
  wick_dtype dtype = job->input->dtype;
  double at = wick_in_precision(dtype, coordinate + 1);
  at = wick_in_precision(dtype, job->aligns_corners ? at * (size - 1) / 2 : at * size / 2 - 0.5);
  if (job->mode != WICK_GRID_CUBIC) at = pad(job, at, size);
  int count = job->mode == WICK_GRID_NEAREST ? 1 : job->mode == WICK_GRID_LINEAR ? 2 : 4;
  double first =
      job->mode == WICK_GRID_NEAREST ? nearbyint(at) : floor(at) - (job->mode == WICK_GRID_CUBIC);
  stencil->count = 0;
  for (int i = 0; i < count; i++) {
    double index = job->mode == WICK_GRID_CUBIC ? pad(job, first + i, size) : first + i;
    double distance = first + i - at;
    double weight = job->mode == WICK_GRID_NEAREST  ? 1
                    : job->mode == WICK_GRID_LINEAR ? 1 - fabs(distance)
                                                    : wick_cubic_weight(distance, -0.75);
    if (index >= 0 && index < size) wick_stencil_add(stencil, (int64_t)index, weight);
  }
  return isfinite(at);
}

static void sample_points(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const grid_job *job = context;
  const wick_tensor *grid = job->grid, *out = job->out;
  wick_tap taps[3][4];
  wick_stencil stencils[3] = {{taps[0], 0}, {taps[1], 0}, {taps[2], 0}};
  for (int64_t i = begin; i < end; i++) {
    int64_t image = i, from = 0, to = 0;
    for (int d = out->rank - 1; d >= 2; image /= out->sizes[d--]) {
      from += image % out->sizes[d] * grid->strides[d - 1];
      to += image % out->sizes[d] * out->strides[d];
    }
    from += image * grid->strides[0];
    bool is_finite = true;
    for (int d = out->rank - 1; d >= 2; d--, from += wick_stride(grid, -1)) {
      is_finite &= weigh_point(job, wick_load_real(grid, from), (double)job->input->sizes[d],
                               &stencils[d - 2]);
    }
    // PyTorch gives NaN for these modes, and 0 for the others.
    bool is_nan = !is_finite && (job->mode == WICK_GRID_CUBIC ||
                                 (job->mode == WICK_GRID_LINEAR && out->rank == 4));
    for (int axis = 0; is_nan && axis < 3; axis++) {
      taps[axis][0] = (wick_tap){0, NAN};
      stencils[axis].count = 1;
    }
    wick_stencil_sample(job->input, image, stencils, out, to + image * out->strides[0]);
  }
}

// The kernel counts positions in float32, and offsets within an image in int32.
static bool suits_kernel(const wick_tensor *input) {
  wick_tensor image = *input;
  image.sizes[0] = 1;
  bool suits = input->dtype == WICK_FLOAT32 && wick_tensor_span(&image) <= INT32_MAX;
  for (int d = 2; d < input->rank; d++) suits &= input->sizes[d] < 1 << 22;
  return suits;
}

static void sample_batches(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const grid_job *job = context;
  const wick_tensor *input = job->input, *out = job->out;
  bool is_planar = wick_tensor_is_contiguous(out);
  wick_grid_sampling sampling = {.axes = input->rank - 2,
                                 .mode = (wick_grid_mode)job->mode,
                                 .padding = (wick_grid_padding)job->padding,
                                 .aligns_corners = job->aligns_corners,
                                 .channels = input->sizes[1],
                                 .x_channel = input->strides[1],
                                 .y_channel = is_planar ? job->points : 1,
                                 .y_point = is_planar ? 1 : input->sizes[1]};
  for (int i = 0; i < sampling.axes; i++) {
    sampling.sizes[i] = (int32_t)wick_size(input, -1 - i);
    sampling.strides[i] = sampling.sizes[i] > 1 ? (int32_t)wick_stride(input, -1 - i) : 0;
  }
  int64_t batches = wick_ceil_div(job->points, WICK_GRID_POINTS);
  for (int64_t i = begin; i < end; i++) {
    int64_t image = i / batches, first = i % batches * WICK_GRID_POINTS;
    wick_f32_grid_sample[job->isa](
        &sampling, wick_min(job->points - first, WICK_GRID_POINTS),
        wick_at(job->grid, (image * job->points + first) * sampling.axes),
        wick_at(input, image * input->strides[0]),
        wick_at(out, image * job->points * sampling.channels + first * sampling.y_point));
  }
}

static wick_status grid_sample_run(const wick_call *call) {
  grid_job job = {.input = wick_arg_tensor(call, INPUT),
                  .grid = wick_arg_tensor(call, GRID),
                  .out = wick_out(call, 0),
                  .mode = wick_arg_int(call, MODE),
                  .padding = wick_arg_int(call, PADDING),
                  .aligns_corners = wick_arg_int(call, ALIGNS_CORNERS),
                  .isa = call->cpu->isa};
  int64_t images = job.out->sizes[0], channels = job.out->sizes[1];
  job.points = wick_numel(job.out) / channels / images;
  if (!WICK_DEVICE && suits_kernel(job.input) &&
      (job.mode != WICK_GRID_CUBIC || job.input->rank == 4)) {
    return wick_run_parallel(call, images * wick_ceil_div(job.points, WICK_GRID_POINTS),
                             WICK_GRID_POINTS * (6 + 3 * channels), sample_batches, &job);
  }
  return wick_run_parallel(call, wick_numel(job.out) / channels, 150 + 6 * channels, sample_points,
                           &job);
}

#define GRID_SAMPLE                                                                  \
  .signature = "TTIIB", .layouts = "-C", .widens = true, .shape = grid_sample_shape, \
  .run = grid_sample_run

const wick_op wick_op_grid_sample2d = {.names = {"aten::grid_sampler_2d.out"}, GRID_SAMPLE};
const wick_op wick_op_grid_sample3d = {.names = {"aten::grid_sampler_3d.out"}, GRID_SAMPLE};
