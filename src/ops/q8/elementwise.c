#include "ops/q8/elementwise.h"

#include "ops/core/rules.h"
#include "ops/core/walk.h"

enum { BLOCK_ELEMENTS = 4096, LOOKUP_ELEMENTS = 8192, ROW = 32 };
enum { BUFFERED_ELEMENTS = WICK_CHUNK_BYTES / sizeof(float) };

wick_requantize wick_q8_job(const wick_call *call) {
  const wick_q8_attributes *attributes = call->step->attributes;
  wick_dtype dtype = wick_out(call, 0)->dtype;
  return (wick_requantize){.x.dtype = wick_arg_tensor(call, WICK_Q8_X)->dtype,
                           .y.dtype = dtype,
                           .addend.dtype = dtype,
                           .params = attributes->params,
                           .rounds = dtype != WICK_FLOAT32,
                           .multiplies = call->step->op == &wick_op_q8_mul};
}

// XNNPACK sums the file's integers as they are, and brings in both zero points before it rounds.
wick_requantization wick_q8_mean(const wick_q8_attributes *pool, float divisor) {
  wick_requantization mean = pool->params;
  if (pool->xnnpack_scale == 0) {
    mean.scale /= divisor;
    return mean;
  }
  float y_zero = (float)pool->y_file_zero;
  mean.scale *= 1 / divisor;
  mean.bias = y_zero - divisor * (float)pool->x_file_zero * mean.scale;
  mean.min += y_zero;
  mean.max += y_zero;
  mean.x_zero -= pool->x_file_zero;
  mean.y_zero -= pool->y_file_zero;
  return mean;
}

static wick_status q8_shape(const wick_call *call) {
  const wick_tensor *x = wick_arg_tensor(call, WICK_Q8_X);
  wick_tensor *out = wick_out(call, 0), like = *x;
  like.dtype = out->dtype;
  if (wick_arg_given(call, WICK_Q8_ADDEND))
    WICK_TRY(wick_broadcast(call, &like, wick_arg_tensor(call, WICK_Q8_ADDEND)));
  if (!wick_same_shape(&like, x)) wick_tensor_lay_out(&like, NULL);
  *out = like;
  return WICK_OK;
}

typedef struct elementwise_job {
  wick_walk walk;  // of the output, x and any addend
  wick_requantize requantize;
  const wick_lookup *table;  // NULL, or in place of that
  wick_isa isa;
} elementwise_job;

// Whether the elements along a walk's rows are adjacent in one of its tensors.
static bool has_rows(const wick_walk *walk, int tensor) {
  return walk->sizes[0] == 1 || walk->strides[tensor][0] == wick_dtypes[walk->dtypes[tensor]].size;
}

static void run_blocks(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const elementwise_job *job = context;
  wick_requantize part = job->requantize;
  wick_typed_matrix *sides[] = {&part.y, &part.x, &part.addend};
  wick_buffer buffers[2];
  WICK_FOR_BLOCKS(block, &job->walk, begin, end) {
    // Requantization is quickest on many short rows.
    bool folds = !job->table && block.rows == 1 && block.columns % ROW == 0;
    part.rows = folds ? block.columns / ROW : block.rows;
    part.columns = folds ? ROW : block.columns;
    for (int t = 0; t < (job->walk.tensors == 3 ? 3 : 2); t++) {
      wick_patch patch = wick_walk_patch(&job->walk, &block, t), given = patch;
      if (t > 0 && !has_rows(&job->walk, t)) {
        patch = wick_dense_patch(&buffers[t - 1], given.dtype, &given);
        wick_patch_convert(job->isa, &patch, &given);
      }
      sides[t]->data = patch.data;
      sides[t]->stride = folds ? ROW : patch.row_stride / wick_dtypes[patch.dtype].size;
    }
    if (!job->table) wick_requantize_rows[job->isa](&part);
    wick_dtype dtype = job->walk.dtypes[0];
    for (int64_t row = 0, size = wick_dtypes[dtype].size; job->table && row < part.rows; row++) {
      wick_look_up[job->isa](job->table, dtype, part.columns,
                             (char *)part.x.data + row * part.x.stride * size,
                             (char *)part.y.data + row * part.y.stride * size);
    }
  }
}

static wick_status q8_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0), *x = wick_arg_tensor(call, WICK_Q8_X),
                    *addend = wick_arg_tensor_or_null(call, WICK_Q8_ADDEND);
  elementwise_job job = {.isa = call->cpu->isa};
  wick_lookup table;
  if (call->step->op == &wick_op_lookup) {
    const wick_lookup_attributes *given = call->step->attributes;
    wick_lookup_init(&table, given->entries, given->x_zero, given->y_zero);
    job.table = &table;
  } else {
    job.requantize = wick_q8_job(call);
  }
  wick_walk_init(&job.walk, (const wick_tensor *[]){out, x, addend}, addend ? 3 : 2);
  bool is_direct = has_rows(&job.walk, 1) && (!addend || has_rows(&job.walk, 2));
  wick_walk_set_block(&job.walk, !is_direct  ? BUFFERED_ELEMENTS
                                 : job.table ? LOOKUP_ELEMENTS
                                             : BLOCK_ELEMENTS);
  int64_t elements = wick_min(job.walk.block_rows, job.walk.sizes[1]) * job.walk.block_columns;
  return wick_run_parallel(call, wick_walk_block_count(&job.walk), elements / (job.table ? 2 : 3),
                           run_blocks, &job);
}

static bool writes_rows(const wick_call *call, const wick_tensor *part) {
  wick_walk walk;
  wick_walk_init(&walk, (const wick_tensor *[]){part, wick_arg_tensor(call, WICK_Q8_X)}, 2);
  return has_rows(&walk, 0);
}

#define Q8_OP(name, attributes)                                         \
  const wick_op wick_op_##name = {.names = {"wick::" #name},            \
                                  .signature = "Tt",                    \
                                  .attribute_size = sizeof(attributes), \
                                  .overwrites = 3,                      \
                                  .shape = q8_shape,                    \
                                  .writes_part = writes_rows,           \
                                  .run = q8_run}

Q8_OP(q8_quantize, wick_q8_attributes);
Q8_OP(q8_dequantize, wick_q8_attributes);
Q8_OP(rescale, wick_q8_attributes);
Q8_OP(q8_add, wick_q8_attributes);
Q8_OP(q8_mul, wick_q8_attributes);
Q8_OP(recode, wick_q8_attributes);
Q8_OP(lookup, wick_lookup_attributes);
