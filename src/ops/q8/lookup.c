// wick::lookup(x) gives any function of a quantized tensor, from a table.
#include "kernels/q8/lookup.h"

#include "ops/core/walk.h"
#include "ops/q8/elementwise.h"

enum { BLOCK_ELEMENTS = 8192 };

static wick_status lookup_shape(const wick_call *call) {
  *wick_out(call, 0) = *wick_arg_tensor(call, WICK_Q8_X);
  return WICK_OK;
}

typedef struct lookup_job {
  wick_walk walk;
  wick_lookup table;
  wick_isa isa;
} lookup_job;

static void look_up_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const lookup_job *job = context;
  wick_walk_block block;
  wick_walk_seek(&job->walk, begin, &block);
  for (int64_t i = begin; i < end; i++, wick_walk_next(&job->walk, &block)) {
    wick_patch y = wick_walk_patch(&job->walk, &block, 0);
    wick_patch x = wick_walk_patch(&job->walk, &block, 1);
    if (!wick_walk_has_rows(&job->walk, 1)) {
      wick_patch_convert(&y, &x);
      x = y;
    }
    for (int64_t row = 0; row < y.rows; row++) {
      wick_look_up[job->isa](&job->table, y.dtype, y.columns, x.data + row * x.row_stride,
                             y.data + row * y.row_stride);
    }
  }
}

static wick_status lookup_run(const wick_call *call) {
  const wick_lookup_attributes *table = call->step->attributes;
  lookup_job job = {.isa = call->cpu->isa};
  wick_lookup_init(&job.table, table->entries, table->x_zero, table->y_zero);
  wick_walk_init(&job.walk,
                 (const wick_tensor *[]){wick_out(call, 0), wick_arg_tensor(call, WICK_Q8_X)}, 2);
  wick_walk_set_block(&job.walk, BLOCK_ELEMENTS);
  wick_parallel(&call->cpu->threads, wick_walk_block_count(&job.walk),
                wick_min(job.walk.block_rows, job.walk.sizes[1]) * job.walk.block_columns / 2,
                look_up_blocks, &job);
  return WICK_OK;
}

const wick_op wick_op_lookup = {.names = {"wick::lookup"},
                                .signature = "T",
                                .attribute_size = sizeof(wick_lookup_attributes),
                                .overwrites = 1 << WICK_Q8_X,
                                .shape = lookup_shape,
                                .writes_part = wick_writes_rows,
                                .run = lookup_run};
