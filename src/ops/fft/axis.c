#include "ops/fft/axis.h"

#include <string.h>

#include "ops/core/walk.h"
#include "ops/fft/transform.h"

// A batch fills the widest vector, unless a plane would then be larger than this.
enum { MOST_ROWS = 16, PLANE_ELEMENTS = 1 << 16 };

typedef struct axis_job {
  const wick_fft_axis *axis;
  wick_isa isa;
  wick_dtype real;
  int64_t width, table_bytes, plane_bytes, rooms;  // a room is one worker's four planes
  char *first_room;
  wick_transform transform;
  wick_walk starts;  // of the rows of `to` and `from`
} axis_job;

static void size_job(const wick_call *call, const wick_fft_axis *axis, axis_job *job) {
  int64_t rows = wick_numel(axis->to) / axis->to->sizes[axis->dim],
          padded = wick_transform_padded(axis->length);
  job->axis = axis;
  job->isa = call->cpu->isa;
  job->real = wick_dtypes[axis->to->dtype].component;
  job->width = wick_clamp(PLANE_ELEMENTS / padded, 1, wick_min(rows, MOST_ROWS));
  job->table_bytes = wick_round_up(wick_transform_table_bytes(axis->length), WICK_ALIGNMENT);
  int64_t entry_bytes = job->width * wick_dtypes[job->real].size;
  if (padded != axis->length) entry_bytes = wick_max(entry_bytes, sizeof(double));  // to prepare
  // The extra line keeps the planes out of each other's cache sets.
  job->plane_bytes = wick_round_up(padded * entry_bytes, WICK_ALIGNMENT) + WICK_ALIGNMENT;
  job->rooms = wick_min(rows, wick_workers(call));
}

int64_t wick_fft_axis_scratch(const wick_call *call, const wick_fft_axis *axis) {
  axis_job job;
  size_job(call, axis, &job);
  return job.table_bytes + job.rooms * 4 * job.plane_bytes;
}

// Copies the first `count` entries of a batch, from `from` to the planes or from those to `to`.
// Complex rows are transposed whole, by way of `stage`, which has room for two planes.
static void exchange(const axis_job *job, const wick_walk_block *batch, wick_planes planes,
                     int64_t count, bool gathers, void *stage) {
  const wick_tensor *t = gathers ? job->axis->from : job->axis->to;
  int64_t size = job->transform.item_size, parts = 1 + wick_dtype_is_complex(t->dtype);
  wick_patch rows = wick_walk_patch(&job->starts, batch, gathers);
  rows.dtype = job->real;
  rows.rows = count;
  rows.row_stride = t->strides[job->axis->dim] * wick_item_size(t);
  wick_patch whole = {rows.data, job->real, 2 * count, size, rows.columns, rows.column_stride},
             staged = wick_dense_patch(stage, job->real, &whole);
  bool is_staged = !WICK_DEVICE && job->real == WICK_FLOAT32 && parts == 2 &&
                   rows.row_stride == 2 * size && rows.columns == MOST_ROWS;
  if (is_staged)
    rows = (wick_patch){stage, job->real, count, 2 * staged.row_stride, MOST_ROWS, size};
  if (is_staged && gathers) wick_patch_convert(job->isa, &staged, &whole);
  for (int part = 0; part < parts; part++) {
    wick_patch sides[] = {rows, wick_dense_patch(part ? planes.im : planes.re, job->real, &rows)};
    sides[0].data += part * (is_staged ? staged.row_stride : size);
    for (int i = 0; i < 2 && rows.row_stride < rows.column_stride; i++)
      sides[i] = wick_patch_transposed(sides[i]);
    wick_patch_convert(job->isa, &sides[gathers], &sides[!gathers]);
  }
  if (is_staged && !gathers) wick_patch_convert(job->isa, &whole, &staged);
}

static void clear_imaginary(const axis_job *job, wick_planes planes, int64_t width, int64_t first,
                            int64_t count) {
  int64_t entry_bytes = width * job->transform.item_size;
  memset((char *)planes.im + first * entry_bytes, 0, (size_t)(count * entry_bytes));
}

// A real signal's spectrum is real at these entries, and exactly so here.
static void clear_ends(const axis_job *job, wick_planes planes, int64_t width) {
  clear_imaginary(job, planes, width, 0, 1);
  if (job->axis->length % 2 == 0) clear_imaginary(job, planes, width, job->axis->length / 2, 1);
}

// The real part of a transform takes entries k and n - k alike, so for a Hermitian spectrum it is
// twice that of the first half, where the entries without a twin count half.
static void fold_spectrum(const axis_job *job, wick_planes planes, int64_t width) {
  int64_t n = job->axis->length, entry_bytes = width * job->transform.item_size;
  clear_ends(job, planes, width);
  wick_planes twins = {(char *)planes.re + entry_bytes, (char *)planes.im + entry_bytes};
  job->transform.kernels->multiply(1, (n - 1) / 2 * width, &(wick_complex){2, 0}, twins);
  clear_imaginary(job, planes, width, n / 2 + 1, (n - 1) / 2);
  clear_imaginary(job, wick_planes_swapped(planes), width, n / 2 + 1, (n - 1) / 2);
}

static void transform_batches(const void *context, int64_t begin, int64_t end, size_t worker) {
  const axis_job *job = context;
  const wick_fft_axis *axis = job->axis;
  bool from_real = axis->from->dtype == job->real, to_real = axis->to->dtype == job->real;
  int64_t plane = job->plane_bytes, kept = axis->to->sizes[axis->dim];
  bool has_few_batches = wick_walk_block_count(&job->starts) <= job->rooms;
  char *room = job->first_room + (has_few_batches ? begin : (int64_t)worker) * 4 * plane;
  WICK_FOR_BLOCKS(batch, &job->starts, begin, end) {
    wick_planes data = {room, room + plane}, spare = {room + 2 * plane, room + 3 * plane};
    int64_t width = batch.columns;
    exchange(job, &batch, data, to_real ? axis->length / 2 + 1 : axis->length, true, spare.re);
    if (from_real) clear_imaginary(job, data, width, 0, axis->length);
    if (to_real) fold_spectrum(job, data, width);
    if (!axis->is_forward) data = wick_planes_swapped(data);
    data = wick_transform_run(&job->transform, width, data, spare);
    if (!axis->is_forward) data = wick_planes_swapped(data);
    if (axis->scale != 1)
      job->transform.kernels->multiply(1, kept * width, &(wick_complex){axis->scale, 0}, data);
    if (from_real) clear_ends(job, data, width);
    exchange(job, &batch, data, kept, false, data.re == room || data.im == room ? spare.re : room);
  }
}

void wick_fft_axis_run(const wick_call *call, const wick_fft_axis *axis, char *scratch) {
  axis_job job;
  size_job(call, axis, &job);
  job.first_room = scratch + job.table_bytes;
  job.transform =
      wick_transform_prepare(axis->length, job.real, call->cpu->isa, scratch, job.first_room);
  wick_tensor to = *axis->to, from = *axis->from;
  to.sizes[axis->dim] = from.sizes[axis->dim] = 1;
  wick_walk_init(&job.starts, (const wick_tensor *[]){&to, &from}, 2);
  for (int d = 1; d < job.starts.rank && job.starts.sizes[0] < job.width; d++) {
    if (job.starts.sizes[d] > job.starts.sizes[0]) wick_walk_swap_dims(&job.starts, 0, d);
  }
  job.starts.block_columns = job.width;
  wick_parallel(&call->cpu->threads, wick_walk_block_count(&job.starts),
                10 * job.transform.padded * job.width, transform_batches, &job);
}
