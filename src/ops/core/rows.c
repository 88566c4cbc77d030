#include "ops/core/rows.h"

#include "ops/core/walk.h"

enum { STAGE_ELEMENTS = 4096, SHORT_ROW = 32, FEW_ROWS = 8 };

typedef struct rows_job {
  const wick_call *call;
  wick_row_loop *loop;
  bool is_across;
  wick_walk starts;    // of the output's rows and the input's
  int64_t count;       // of a row's elements
  int64_t strides[2];  // along a row of each, in bytes
  int64_t stage_bytes;
} rows_job;

static wick_dtype compute_type(wick_dtype dtype) {
  return wick_dtype_is_complex(dtype) ? WICK_COMPLEX128 : wick_dtype_compute(dtype);
}

static int row_dim(const wick_call *call) {
  return wick_wrap_dim(wick_arg_int_or(call, 1, -1), wick_out(call, 0)->rank);
}

static int64_t row_length(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  return out->rank ? out->sizes[row_dim(call)] : 1;
}

// A worker's stage holds rows that cannot be read or written where they lie.
static int64_t stage_bytes(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int64_t many = WICK_DEVICE ? 0 : wick_min(wick_numel(out), STAGE_ELEMENTS);
  return wick_max(row_length(call), many) * wick_dtypes[compute_type(out->dtype)].size;
}

int64_t wick_rows_scratch(const wick_call *call) {
  return wick_scratch_per_worker(call, stage_bytes(call));
}

// One tensor's part of a block, as the loop wants it: adjacent along the patch's rows.
static wick_patch rows_patch(const rows_job *job, const wick_walk_block *block, int tensor) {
  wick_patch patch = wick_walk_patch(&job->starts, block, tensor);
  if (job->is_across) {
    patch.rows = job->count;
    patch.row_stride = job->strides[tensor];
    return patch;
  }
  return (wick_patch){patch.data,          patch.dtype, patch.columns,
                      patch.column_stride, job->count,  job->strides[tensor]};
}

static bool is_usable(const wick_patch *patch, wick_dtype compute) {
  return patch->dtype == compute &&
         (patch->columns == 1 || patch->column_stride == wick_dtypes[compute].size);
}

static void run_rows(const void *context, int64_t begin, int64_t end, size_t worker) {
  const rows_job *job = context;
  wick_row_chunk chunk = {
      .call = job->call, .compute = compute_type(job->starts.dtypes[0]), .count = job->count};
  int64_t size = wick_dtypes[chunk.compute].size;
  void *stage = wick_worker_scratch(job->call, job->stage_bytes, worker);
  WICK_FOR_BLOCKS(block, &job->starts, begin, end) {
    wick_patch out = rows_patch(job, &block, 0), in = rows_patch(job, &block, 1),
               staged = wick_dense_patch(stage, chunk.compute, &out);
    const wick_patch *from = is_usable(&in, chunk.compute) ? &in : &staged,
                     *to = is_usable(&out, chunk.compute) ? &out : &staged;
    if (from != &in) wick_patch_convert(job->call->cpu->isa, from, &in);
    chunk.rows = block.columns;
    chunk.in_stride = from->row_stride / size;
    chunk.out_stride = to->row_stride / size;
    for (int64_t i = 0; i < (job->is_across ? 1 : block.columns); i++) {
      chunk.in = from->data + i * from->row_stride;
      chunk.out = to->data + i * to->row_stride;
      job->loop(&chunk);
    }
    if (to != &out) wick_patch_convert(job->call->cpu->isa, &out, to);
  }
}

wick_status wick_rows_run(const wick_call *call, wick_row_loop *along, wick_row_loop *across) {
  int dim = row_dim(call);
  wick_tensor out = *wick_out(call, 0), in = *wick_arg_tensor(call, 0);
  rows_job job = {.call = call, .count = row_length(call), .stage_bytes = stage_bytes(call)};
  if (out.rank > 0) {
    job.strides[0] = out.strides[dim] * wick_item_size(&out);
    job.strides[1] = in.strides[dim] * wick_item_size(&in);
  }
  out.sizes[dim] = in.sizes[dim] = 1;
  wick_walk *starts = &job.starts;
  wick_walk_init(starts, (const wick_tensor *[]){&out, &in}, 2);
  if (starts->sizes[0] < wick_min(starts->sizes[1], FEW_ROWS)) wick_walk_swap_dims(starts, 0, 1);
  wick_dtype compute = compute_type(out.dtype);
  int64_t size = wick_dtypes[compute].size, staged = job.stage_bytes / size / job.count;
  bool are_adjacent = in.dtype == compute && out.dtype == compute &&
                      starts->strides[0][0] == size && starts->strides[1][0] == size;
  bool are_outer = job.strides[0] > starts->strides[0][0] && staged >= FEW_ROWS;
  bool are_many = starts->sizes[0] >= FEW_ROWS;
  job.is_across = !WICK_DEVICE && across &&
                  (are_adjacent || (are_many && (are_outer || job.count <= SHORT_ROW)));
  job.loop = job.is_across ? across : along;
  int64_t most = job.is_across && are_adjacent ? WICK_ROWS_SIDE_BY_SIDE
                                               : wick_min(staged, WICK_ROWS_SIDE_BY_SIDE);
  starts->block_columns = wick_min(starts->sizes[0], most > 16 ? most / 16 * 16 : most);
  return wick_run_parallel(call, wick_walk_block_count(starts),
                           50 + job.count * starts->block_columns, run_rows, &job);
}
