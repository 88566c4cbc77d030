#include "ops/core/scan.h"

#include "ops/core/reduce.h"
#include "ops/core/walk.h"

enum { MOST_COLUMNS = 64 };

typedef struct scan_job {
  const wick_call *call;
  const wick_scan *scan;
  wick_walk kept;     // the input and the two outputs
  wick_walk reduced;  // a row-major stand-in, which fixes the order, and the input
  int64_t total;
} scan_job;

static void scan_columns(const scan_job *job, const wick_walk_block *results) {
  const wick_scan *scan = job->scan;
  wick_buffer state[3], loaded;
  wick_scan_chunk chunk = {.call = job->call,
                           .context = scan->context,
                           .total = job->total,
                           .columns = results->columns,
                           .state = {&state[0], &state[1], &state[2]}};
  wick_walk_block block = wick_walk_seek(&job->reduced, 0);
  for (; chunk.first < job->total;
       chunk.first += chunk.rows, wick_walk_next(&job->reduced, &block)) {
    wick_patch patch = wick_walk_patch(&job->kept, results, 0);
    patch.data += block.data[1] - job->reduced.data[1];
    patch.rows = chunk.rows = block.columns;
    patch.row_stride = job->reduced.strides[1][0];
    chunk.values =
        wick_patch_load(job->call->cpu->isa, &patch, scan->compute, scan->compute, &loaded);
    scan->loop(&chunk);
  }
  for (int i = 0; i < 2; i++) {
    wick_patch out = wick_walk_patch(&job->kept, results, i + 1);
    wick_patch computed = wick_dense_patch(&state[i], scan->state_dtypes[i], &out);
    if (scan->outs[i]) wick_patch_convert(job->call->cpu->isa, &out, &computed);
  }
}

static void scan_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const scan_job *job = context;
  WICK_FOR_BLOCKS(block, &job->kept, begin, end) scan_columns(job, &block);
}

void wick_scan_run(const wick_call *call, const wick_scan *scan, const wick_tensor *input,
                   uint32_t dims) {
  wick_tensor kept, reduced, results[2], ones;
  wick_reduce_split(input, dims, &kept, &reduced);
  for (int i = 0; i < 2; i++) {
    const wick_tensor *out = i == 0 && scan->outs[0] ? scan->outs[0] : scan->outs[1];
    wick_reduce_split(out, out->rank == kept.rank ? 0 : dims, &results[i], &ones);
  }
  wick_tensor order = reduced;
  wick_tensor_lay_out(&order, NULL);
  scan_job job = {.call = call, .scan = scan, .total = wick_numel(&reduced)};
  wick_walk_init(&job.kept, (const wick_tensor *[]){&kept, &results[0], &results[1]}, 3);
  wick_walk_init(&job.reduced, (const wick_tensor *[]){&order, &reduced}, 2);
  for (int d = 0; d < job.reduced.rank; d++) job.reduced.strides[0][d] = 0;  // it has no elements
  bool across = job.kept.strides[0][0] < job.reduced.strides[1][0] || job.total < 16;
  job.kept.block_columns = across ? wick_min(job.kept.sizes[0], MOST_COLUMNS) : 1;
  job.reduced.block_columns =
      WICK_CHUNK_BYTES / wick_dtypes[scan->compute].size / job.kept.block_columns;
  wick_parallel(&call->cpu->threads, wick_walk_block_count(&job.kept),
                100 + job.total * job.kept.block_columns, scan_blocks, &job);
}
