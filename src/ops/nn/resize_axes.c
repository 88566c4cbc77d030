// Resizes one axis after the other, from the last. A few neighbouring lines along that axis are
// converted to float64 and filtered together.
#include "ops/core/walk.h"
#include "ops/nn/resize.h"

enum { LINES = 16 };

// How far a filter reaches to each side, in pixels of the input.
static double radius_of(const wick_resize_axis *axis) {
  static const double radii[] = {0.5, 0.5, 1, 2, 1, 2, 3};
  double stretch = axis->filter >= WICK_SMOOTH_LINEAR ? fmax(axis->step, 1) : 1;
  return wick_in_precision(axis->precision, radii[axis->filter] * stretch);
}

static int64_t most_taps(const wick_resize_axis *axis) {
  return wick_min(2 * (int64_t)ceil(radius_of(axis)) + 1, axis->from);
}

static double sinc(double x) {
  double angle = x * 3.14159265358979323846;
  return x == 0 ? 1 : sin(angle) / angle;
}

static double weight_at(wick_resize_filter filter, double distance) {
  switch (filter) {
    case WICK_CUBIC: return wick_cubic_weight(distance, -0.75);
    case WICK_SMOOTH_CUBIC: return wick_cubic_weight(distance, -0.5);
    case WICK_SMOOTH_LANCZOS: return fabs(distance) < 3 ? sinc(distance) * sinc(distance / 3) : 0;
    default: return fmax(1 - fabs(distance), 0);
  }
}

// The part of the filter that lies outside the input is left out, and the rest scaled to sum to 1.
static void weigh_smoothly(const wick_resize_axis *axis, int64_t position, wick_stencil *stencil) {
  wick_dtype precision = axis->precision;
  double centre = wick_in_precision(precision, axis->step * ((double)position + 0.5));
  double low = wick_in_precision(precision, centre - radius_of(axis)) + 0.5;
  double high = wick_in_precision(precision, centre + radius_of(axis)) + 0.5;
  double size = (double)axis->from, shrink = 1 / fmax(axis->step, 1), total = 0;
  int64_t first = (int64_t)fmin(fmax(low, 0), size);
  int64_t end = wick_min((int64_t)fmin(high, size), first + most_taps(axis));
  for (int64_t i = first; i < end; i++) {
    double weight = weight_at(axis->filter, ((double)i - centre + 0.5) * shrink);
    wick_stencil_add(stencil, i, weight);
    total += weight;
  }
  for (int64_t i = 0; total != 0 && i < stencil->count; i++) stencil->taps[i].weight /= total;
}

static void weigh(const wick_resize_axis *axis, int64_t position, wick_stencil *stencil) {
  if (wick_resize_keeps_pixels(axis)) {
    wick_stencil_add(stencil, position, 1);
    return;
  }
  if (axis->filter >= WICK_SMOOTH_LINEAR) {
    weigh_smoothly(axis, position, stencil);
    return;
  }
  double at = fmin(wick_resize_source(axis, position), (double)axis->from);
  int64_t left = wick_min((int64_t)floor(at), axis->from - 1), radius = (int64_t)radius_of(axis);
  if (radius == 0) wick_stencil_add(stencil, left, 1);
  for (int64_t i = left + 1 - radius; i <= left + radius; i++) {
    wick_stencil_add(stencil, wick_clamp(i, 0, axis->from - 1),
                     weight_at(axis->filter, (double)i - at));
  }
}

// For uint8, PyTorch rounds the weights to as many binary places as an int16 has room for.
static void round_weights(const wick_stencil *stencils, int64_t count) {
  double largest = 0, unit = 1;
  for (const wick_stencil *each = stencils; each < stencils + count; each++) {
    for (int64_t i = 0; i < each->count; i++) largest = fmax(largest, each->taps[i].weight);
  }
  while (unit < 0x1p22 && largest * 2 * unit + 0.5 < 0x1p15) unit *= 2;
  for (const wick_stencil *each = stencils; each < stencils + count; each++) {
    for (int64_t i = 0; i < each->count; i++)
      each->taps[i].weight = round(each->taps[i].weight * unit) / unit;
  }
}

typedef struct axis_job {
  const wick_resize_axis *axis;
  const wick_stencil *stencils;
  wick_walk starts;               // of the lines, in the output and the input
  int64_t out_stride, in_stride;  // along a line, in bytes
  double *lines;                  // for each worker, those of the input and then of the output
} axis_job;

static void filter_lines(const axis_job *job, const double *x, int64_t lines, double *y) {
  for (int64_t i = 0; i < job->axis->to; i++, y += lines) {
    const wick_stencil *stencil = &job->stencils[i];
    double sums[LINES];
    for (int line = 0; line < LINES; line++) sums[line] = -0.0;  // which keeps any zero's sign
    for (const wick_tap *tap = stencil->taps; tap < stencil->taps + stencil->count; tap++) {
      for (int64_t line = 0; line < lines; line++)
        sums[line] += tap->weight * x[tap->index * lines + line];
    }
    bool is_byte = job->starts.dtypes[0] == WICK_UINT8;  // the cast then rounds down
    for (int64_t line = 0; line < lines; line++) {
      double sum = sums[line];
      y[line] = !is_byte ? sum : sum < 0 ? 0 : sum > 255 ? 255 : sum + 0.5;
    }
  }
}

static void resize_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  const axis_job *job = context;
  double *x = job->lines + (job->axis->from + job->axis->to) * LINES * (int64_t)worker;
  double *y = x + job->axis->from * LINES;
  WICK_FOR_BLOCKS(block, &job->starts, begin, end) {
    wick_patch out = wick_walk_patch(&job->starts, &block, 0);
    wick_patch in = wick_walk_patch(&job->starts, &block, 1);
    out.rows = job->axis->to, out.row_stride = job->out_stride;
    in.rows = job->axis->from, in.row_stride = job->in_stride;
    wick_patch wide_in = wick_dense_patch(x, WICK_FLOAT64, &in);
    wick_patch wide_out = wick_dense_patch(y, WICK_FLOAT64, &out);
    wick_patch_convert(&wide_in, &in);
    filter_lines(job, x, block.columns, y);
    wick_patch_convert(&out, &wide_out);
  }
}

// The lines, the stencils and their taps, in that order.
static int64_t axis_scratch(const wick_call *call, const wick_resize_axis *axis) {
  int64_t lines = (axis->from + axis->to) * LINES * wick_workers(call) * (int64_t)sizeof(double);
  int64_t stencil = (int64_t)sizeof(wick_stencil) + most_taps(axis) * (int64_t)sizeof(wick_tap);
  return wick_size_add(lines, wick_size_mul(axis->to, stencil));
}

static void resize_axis(const wick_call *call, const wick_resize_axis *axis, int dim,
                        wick_tensor in, wick_tensor out, void *scratch) {
  axis_job job = {.axis = axis,
                  .out_stride = out.strides[dim] * wick_item_size(&out),
                  .in_stride = in.strides[dim] * wick_item_size(&in),
                  .lines = scratch};
  wick_stencil *stencils =
      (wick_stencil *)(job.lines + (axis->from + axis->to) * LINES * wick_workers(call));
  wick_tap *taps = (wick_tap *)(stencils + axis->to);
  for (int64_t i = 0; i < axis->to; taps += stencils[i++].count) {
    stencils[i] = (wick_stencil){taps, 0};
    weigh(axis, i, &stencils[i]);
  }
  if (in.dtype == WICK_UINT8) round_weights(stencils, axis->to);
  job.stencils = stencils;
  out.sizes[dim] = in.sizes[dim] = 1;
  wick_walk_init(&job.starts, (const wick_tensor *[]){&out, &in}, 2);
  if (job.starts.sizes[0] < wick_min(job.starts.sizes[1], LINES))
    wick_walk_swap_dims(&job.starts, 0, 1);
  job.starts.block_columns = LINES;
  wick_parallel(&call->cpu->threads, wick_walk_block_count(&job.starts),
                (axis->from + axis->to) * 4 * LINES, resize_blocks, &job);
}

// What there is once the dimensions from `dim` on are resized, without strides or data. Bytes are
// rounded after each axis, as in PyTorch.
static wick_tensor stage_of(const wick_call *call, int dim) {
  wick_tensor stage = *wick_out(call, 0);
  for (int d = 2; d < dim; d++) stage.sizes[d] = wick_arg_tensor(call, 0)->sizes[d];
  if (stage.dtype != WICK_UINT8) stage.dtype = wick_dtype_compute(stage.dtype);
  return stage;
}

static int64_t stage_bytes(const wick_tensor *stage) {
  return wick_tensor_fits(stage) ? wick_round_up(wick_tensor_bytes(stage), WICK_ALIGNMENT)
                                 : WICK_HUGE;
}

// Each stage before the last, and after them what one axis needs.
int64_t wick_resize_axes_scratch(const wick_call *call, const wick_resize_axis *axes) {
  int64_t stages = 0, most = 0;
  for (int dim = wick_out(call, 0)->rank - 1; dim >= 2; dim--) {
    wick_tensor stage = stage_of(call, dim);
    if (dim > 2) stages = wick_size_add(stages, stage_bytes(&stage));
    most = wick_max(most, wick_size_add(stages, axis_scratch(call, &axes[dim - 2])));
  }
  return most;
}

void wick_resize_axes(const wick_call *call, const wick_resize_axis *axes) {
  wick_tensor in = *wick_arg_tensor(call, 0);
  char *scratch = call->scratch;
  for (int dim = in.rank - 1; dim > 2; dim--) {
    wick_tensor stage = stage_of(call, dim);
    wick_tensor_lay_out(&stage, NULL);
    if (in.strides[1] == 1) wick_tensor_set_channels_last(&stage);
    stage.data = scratch;
    scratch += stage_bytes(&stage);
    resize_axis(call, &axes[dim - 2], dim, in, stage, scratch);
    in = stage;
  }
  resize_axis(call, &axes[0], 2, in, *wick_out(call, 0), scratch);
}
