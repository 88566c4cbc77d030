#include "ops/core/copy.h"

#include "kernels/vector/transpose.h"
#include "ops/core/walk.h"

enum { BLOCK_ELEMENTS = 4096, TRANSPOSE_COLUMNS = 64, TINY_BLOCK = 32 };

typedef struct copy_job {
  wick_walk walk;
  wick_isa isa;
  bool transposes;  // with a kernel
} copy_job;

static void copy_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const copy_job *job = context;
  WICK_FOR_BLOCKS(block, &job->walk, begin, end) {
    wick_patch to = wick_walk_patch(&job->walk, &block, 0),
               from = wick_walk_patch(&job->walk, &block, 1);
    if (job->transposes && to.dtype != WICK_FLOAT32) {
      wick_narrow_transpose[job->isa](to.column_stride, to.columns, to.rows, from.data,
                                      from.column_stride, to.data, to.row_stride);
    } else if (job->transposes) {
      wick_f32_transpose[job->isa](to.columns, to.rows, (const float *)from.data,
                                   from.column_stride / 4, (float *)to.data, to.row_stride / 4);
    } else {
      wick_patch_convert(job->isa, &to, &from);
    }
  }
}

void wick_copy(const wick_cpu_context *cpu, const wick_tensor *to, const wick_tensor *from) {
  if (wick_numel(to) == 0) return;
  copy_job job;
  job.isa = cpu->isa;
  job.transposes = false;
  wick_walk *walk = &job.walk;
  wick_walk_init(walk, (const wick_tensor *[]){to, from}, 2);
  wick_walk_set_block(walk, BLOCK_ELEMENTS);
  // If the two sides are adjacent along different dimensions, tiles over both keep the cache warm.
  for (int d = 1; d < walk->rank && walk->strides[1][0] > wick_item_size(from); d++) {
    if (walk->strides[1][d] != wick_item_size(from)) continue;
    // Such tiles would write a few bytes to each of many lines of one cache set.
    if (d > 1 && walk->sizes[0] * wick_item_size(to) < 16 && walk->strides[0][d] % 1024 == 0 &&
        walk->sizes[0] * walk->sizes[1] >= TINY_BLOCK)
      break;
    wick_walk_swap_dims(walk, 1, d);
    walk->block_columns = wick_min(walk->sizes[0], TRANSPOSE_COLUMNS);
    walk->block_rows = wick_round_up(BLOCK_ELEMENTS / walk->block_columns, 16);
    job.transposes = to->dtype == from->dtype && walk->strides[0][0] == wick_item_size(to) &&
                     (to->dtype == WICK_FLOAT32 || wick_item_size(to) <= 2);
    break;
  }
  // Where that leaves blocks of a few elements, their rows follow the longest dimension instead.
  if (walk->sizes[0] * walk->sizes[1] < TINY_BLOCK && walk->rank > 2) {
    for (int d = 2; d < walk->rank; d++) {
      if (walk->sizes[d] > walk->sizes[1]) wick_walk_swap_dims(walk, 1, d);
    }
    wick_walk_set_block(walk, BLOCK_ELEMENTS);
    job.transposes = false;
  }
  wick_parallel(&cpu->threads, wick_walk_block_count(walk),
                wick_min(walk->block_rows, walk->sizes[1]) * walk->block_columns / 4, copy_blocks,
                &job);
}

void wick_copy_target(const wick_call *call) {
  const wick_tensor *target = wick_arg_tensor(call, wick_updated_arg(call->step->op)),
                    *out = wick_out(call, 0);
  if (out->data != target->data) wick_copy(call->cpu, out, target);
}

void wick_fill(const wick_cpu_context *cpu, const wick_tensor *to, const void *element) {
  wick_copy(cpu, to, &(wick_tensor){.data = (void *)element, .dtype = to->dtype});
}

void wick_fill_real(const wick_cpu_context *cpu, const wick_tensor *to, double value) {
  wick_element element;
  wick_convert(wick_dense_row(&element, to->dtype), wick_dense_row(&value, WICK_FLOAT64), 1);
  wick_fill(cpu, to, &element);
}

wick_tensor wick_narrow(const wick_tensor *t, int dim, int64_t start, int64_t length) {
  wick_tensor part = *t;
  part.sizes[dim] = length;
  if (wick_numel(&part) > 0) part.data = wick_at(t, start * t->strides[dim]);
  return part;
}

wick_tensor wick_as_row(const wick_tensor *t) {
  return (wick_tensor){
      .data = t->data, .dtype = t->dtype, .rank = 1, .sizes = {wick_numel(t)}, .strides = {1}};
}
