#include "ops/core/reduce.h"

#include <math.h>
#include <string.h>

#include "ops/core/copy.h"
#include "ops/core/walk.h"

enum { CHUNKS_PER_PARTIAL = 128 };

wick_status wick_reduce_dims(const wick_call *call, int arg, bool empty_is_none, uint32_t *dims) {
  WICK_TRY(wick_check_dims(call, arg, wick_arg_tensor(call, 0)->rank, dims));
  if (*dims == 0 && !(empty_is_none && wick_arg_given(call, arg))) *dims = UINT32_MAX;
  return WICK_OK;
}

void wick_reduce_shape(const wick_tensor *input, uint32_t dims, bool keeps_dims, wick_tensor *out) {
  wick_dtype dtype = out->dtype;
  *out = *input;
  out->dtype = dtype;
  for (int d = input->rank - 1; d >= 0; d--) {
    if (!(dims >> d & 1)) continue;
    out->sizes[d] = 1;
    if (!keeps_dims) wick_tensor_remove_dim(out, d);
  }
}

void wick_reduce_split(const wick_tensor *t, uint32_t dims, wick_tensor *kept,
                       wick_tensor *reduced) {
  *kept = *reduced = *t;
  for (int d = t->rank - 1; d >= 0; d--) wick_tensor_remove_dim(dims >> d & 1 ? kept : reduced, d);
}

// A chunk is some rows of inputs, with a column for each of a few adjacent outputs.
typedef struct reduce_job {
  const wick_call *call;
  const wick_reduction *reduction;
  wick_walk kept;     // the input and the output
  wick_walk reduced;  // the input
  wick_dtype compute;
  int64_t count;
} reduce_job;

typedef struct accumulator {
  wick_buffer buffer;
  int64_t filled;  // elements
} accumulator;

static void combine(const reduce_job *job, void *total, const void *values, int64_t count) {
  wick_chunk chunk = {
      .call = job->call, .count = count, .in = {total, values, total}, .out = total};
  wick_loop_for(&job->reduction->combine, job->compute)(&chunk);
}

static void accumulate(const reduce_job *job, accumulator *sum, const char *values, int64_t count) {
  int64_t size = wick_dtypes[job->compute].size, shared = wick_min(count, sum->filled);
  if (shared) combine(job, &sum->buffer, values, shared);
  if (count == shared) return;
  memcpy((char *)&sum->buffer + shared * size, values + shared * size,
         (size_t)((count - shared) * size));
  sum->filled = count;
}

static void reduce_columns(const reduce_job *job, const wick_patch *inputs,
                           const wick_patch *outputs) {
  accumulator total, partial;
  total.filled = partial.filled = 0;
  int64_t count = wick_walk_block_count(&job->reduced);
  WICK_FOR_BLOCKS(block, &job->reduced, 0, count) {
    wick_patch patch = *inputs;
    patch.data += block.data[0] - job->reduced.data[0];
    patch.rows = block.columns;
    patch.row_stride = job->reduced.strides[0][0];
    wick_buffer loaded;
    accumulate(job, &partial, wick_patch_load(&patch, outputs->dtype, job->compute, &loaded),
               patch.rows * patch.columns);
    if ((count - 1 - block.index) % CHUNKS_PER_PARTIAL != 0) continue;
    accumulate(job, &total, (const char *)&partial.buffer, partial.filled);
    partial.filled = 0;
  }
  int64_t columns = outputs->columns, row_bytes = columns * wick_dtypes[job->compute].size;
  for (int64_t rows = total.filled / columns; rows > 1; rows -= rows / 2) {
    combine(job, &total.buffer, (char *)&total.buffer + (rows - rows / 2) * row_bytes,
            rows / 2 * columns);
  }
  for (int64_t i = 0; job->reduction->is_mean && i < columns; i++) {
    // NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): there is always a first block
    if (job->compute == WICK_FLOAT32) total.buffer.f32[i] /= (float)job->count;
    if (job->compute == WICK_FLOAT64) total.buffer.f64[i] /= (double)job->count;
    if (job->compute == WICK_COMPLEX128) {
      total.buffer.c128[i].re /= (double)job->count;
      total.buffer.c128[i].im /= (double)job->count;
    }
    // NOLINTEND(clang-analyzer-core.uninitialized.Assign)
  }
  wick_patch result = wick_dense_patch(&total.buffer, job->compute, outputs);
  wick_patch_convert(outputs, &result);
}

static void reduce_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const reduce_job *job = context;
  WICK_FOR_BLOCKS(block, &job->kept, begin, end) {
    wick_patch inputs = wick_walk_patch(&job->kept, &block, 0),
               outputs = wick_walk_patch(&job->kept, &block, 1);
    reduce_columns(job, &inputs, &outputs);
  }
}

void wick_reduce(const wick_call *call, const wick_reduction *reduction, const wick_tensor *input,
                 uint32_t dims, const wick_tensor *out) {
  wick_tensor kept, reduced, results = *out, ones;
  wick_reduce_split(input, dims, &kept, &reduced);
  if (out->rank != kept.rank) wick_reduce_split(out, dims, &results, &ones);
  reduce_job job = {.call = call,
                    .reduction = reduction,
                    .compute = wick_loops_compute(&reduction->combine, out->dtype),
                    .count = wick_numel(&reduced)};
  if (job.count == 0) {
    wick_complex result =
        reduction->is_mean ? (wick_complex){NAN, NAN} : (wick_complex){reduction->identity, 0};
    wick_copy(call->cpu, out, &(wick_tensor){.data = &result, .dtype = WICK_COMPLEX128});
    return;
  }
  wick_walk_init(&job.kept, (const wick_tensor *[]){&kept, &results}, 2);
  wick_walk_init(&job.reduced, (const wick_tensor *[]){&reduced}, 1);
  int64_t room = WICK_CHUNK_BYTES / wick_dtypes[job.compute].size;
  int64_t column_stride = job.kept.strides[0][0], row_stride = job.reduced.strides[0][0];
  bool across = column_stride < row_stride || job.count < 16;
  int64_t columns = job.kept.block_columns = across ? wick_min(job.kept.sizes[0], room) : 1;
  bool rows_adjoin = columns < 32 || row_stride == columns * column_stride;
  job.reduced.block_columns = rows_adjoin ? room / columns : 1;
  wick_parallel(&call->cpu->threads, wick_walk_block_count(&job.kept),
                100 + job.count * columns / 8, reduce_blocks, &job);
}
