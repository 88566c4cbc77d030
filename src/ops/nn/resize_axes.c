// Resizes float64 one axis after the other, from the last. A few neighbouring lines along that axis
// are filtered together.
#include "ops/core/walk.h"
#include "ops/nn/resize.h"

enum { LINES = 16 };

typedef struct axis_job {
  const wick_resize_axis *axis;
  wick_isa isa;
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
    for (int64_t line = 0; line < lines; line++) y[line] = sums[line];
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
    wick_patch_convert(job->isa, &wide_in, &in);
    filter_lines(job, x, block.columns, y);
    wick_patch_convert(job->isa, &out, &wide_out);
  }
}

// The lines, the stencils and their taps, in that order.
static int64_t axis_scratch(const wick_call *call, const wick_resize_axis *axis) {
  int64_t lines = (axis->from + axis->to) * LINES * wick_workers(call) * (int64_t)sizeof(double);
  int64_t stencils = wick_size_add(wick_size_mul(axis->to, sizeof(wick_stencil)),
                                   wick_size_mul(wick_resize_all_taps(axis), sizeof(wick_tap)));
  return wick_size_add(lines, stencils);
}

static void resize_axis(const wick_call *call, const wick_resize_axis *axis, int dim,
                        wick_tensor in, wick_tensor out, void *scratch) {
  axis_job job = {.axis = axis,
                  .isa = call->cpu->isa,
                  .out_stride = out.strides[dim] * wick_item_size(&out),
                  .in_stride = in.strides[dim] * wick_item_size(&in),
                  .lines = scratch};
  wick_stencil *stencils =
      (wick_stencil *)(job.lines + (axis->from + axis->to) * LINES * wick_workers(call));
  wick_tap *taps = (wick_tap *)(stencils + axis->to);
  for (int64_t i = 0; i < axis->to; taps += stencils[i++].count) {
    stencils[i] = (wick_stencil){taps, 0};
    wick_resize_weigh(axis, i, &stencils[i]);
  }
  job.stencils = stencils;
  out.sizes[dim] = in.sizes[dim] = 1;
  wick_walk_init(&job.starts, (const wick_tensor *[]){&out, &in}, 2);
  if (job.starts.sizes[0] < wick_min(job.starts.sizes[1], LINES))
    wick_walk_swap_dims(&job.starts, 0, 1);
  job.starts.block_columns = LINES;
  wick_parallel(&call->cpu->threads, wick_walk_block_count(&job.starts),
                (axis->from + axis->to) * 4 * LINES, resize_blocks, &job);
}

// What there is once the dimensions from `dim` on are resized, without strides or data.
static wick_tensor stage_of(const wick_call *call, int dim) {
  wick_tensor stage = *wick_out(call, 0);
  for (int d = 2; d < dim; d++) stage.sizes[d] = wick_arg_tensor(call, 0)->sizes[d];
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
