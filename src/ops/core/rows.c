#include "ops/core/rows.h"

#include "ops/core/walk.h"

typedef struct rows_job {
  const wick_call *call;
  wick_row_loop *loop;
  wick_walk starts;
  wick_patch out, in;  // the first row of each
} rows_job;

static wick_patch first_row(const wick_tensor *t, int dim) {
  return (wick_patch){.data = t->data,
                      .dtype = t->dtype,
                      .rows = 1,
                      .columns = t->rank ? t->sizes[dim] : 1,
                      .column_stride = t->rank ? t->strides[dim] * wick_item_size(t) : 0};
}

static wick_dtype compute_type(wick_dtype dtype) {
  return wick_dtype_is_complex(dtype) ? WICK_COMPLEX128 : wick_dtype_compute(dtype);
}

static int64_t row_bytes(const wick_patch *out) {
  return out->columns * wick_dtypes[compute_type(out->dtype)].size;
}

static int row_dim(const wick_call *call) {
  return wick_wrap_dim(wick_arg_int_or(call, 1, -1), wick_out(call, 0)->rank);
}

int64_t wick_rows_scratch(const wick_call *call) {
  wick_patch out = first_row(wick_out(call, 0), row_dim(call));
  return wick_scratch_per_worker(call, row_bytes(&out));
}

static void run_rows(const void *context, int64_t begin, int64_t end, size_t worker) {
  const rows_job *job = context;
  wick_patch out = job->out, in = job->in;
  wick_row_chunk row = {
      .call = job->call, .compute = compute_type(out.dtype), .count = out.columns};
  wick_patch staged =
      wick_dense_patch(wick_worker_scratch(job->call, row_bytes(&out), worker), row.compute, &out);
  bool reads_in_place = wick_patch_is_dense(&in, row.compute),
       writes_in_place = wick_patch_is_dense(&out, row.compute);
  WICK_FOR_BLOCKS(start, &job->starts, begin, end) {
    out.data = start.data[0];
    in.data = start.data[1];
    if (!reads_in_place) wick_patch_convert(&staged, &in);
    row.in = reads_in_place ? in.data : staged.data;
    row.out = writes_in_place ? out.data : staged.data;
    job->loop(&row);
    if (!writes_in_place) wick_patch_convert(&out, &staged);
  }
}

wick_status wick_rows_run(const wick_call *call, wick_row_loop *loop) {
  int dim = row_dim(call);
  wick_tensor out = *wick_out(call, 0), in = *wick_arg_tensor(call, 0);
  rows_job job = {
      .call = call, .loop = loop, .out = first_row(&out, dim), .in = first_row(&in, dim)};
  out.sizes[dim] = in.sizes[dim] = 1;
  wick_walk_init(&job.starts, (const wick_tensor *[]){&out, &in}, 2);
  job.starts.block_columns = 1;
  return wick_run_parallel(call, wick_walk_block_count(&job.starts), 50 + job.out.columns, run_rows,
                           &job);
}
