// The ops that read whole slices at indices.
#include "ops/index/indexing.h"
#include "ops/ops.h"

// As index_select has them, a 0-dim index keeps its dimension and a 0-dim source is one element.
static wick_status describe_select(const wick_call *call, wick_indexing *indexing,
                                   wick_tensor *source, wick_tensor *result) {
  const wick_tensor *index = wick_arg_tensor(call, 2);
  int dim = 0, rank = source->rank;
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), rank, &dim));
  WICK_TRY(wick_require_rank(call, index, "the index", 0, 1));
  WICK_REQUIRE(call, rank > 0 || wick_numel(index) == 1, "a 0-dim input takes exactly one index");
  if (rank == 0) wick_tensor_insert_dim(source, 0, 1, 1);
  indexing->indices[dim] = index;
  WICK_TRY(wick_indexing_shape(call, source, indexing, result));
  if (index->rank == 0) wick_tensor_insert_dim(result, dim, 1, 0);
  result->rank = rank;
  return WICK_OK;
}

static wick_status describe(const wick_call *call, wick_indexing *indexing, wick_tensor *source,
                            wick_tensor *result) {
  *source = *wick_arg_tensor(call, 0);
  result->dtype = source->dtype;
  if (call->step->op == &wick_op_index_select)
    return describe_select(call, indexing, source, result);
  if (call->step->op == &wick_op_embedding) {
    WICK_TRY(wick_require_rank(call, source, "the weight", 2, 2));
    indexing->indices[0] = wick_arg_tensor(call, 1);
  } else {
    WICK_TRY(wick_indexing_read(call, 1, source, indexing));
  }
  return wick_indexing_shape(call, source, indexing, result);
}

static wick_status index_shape(const wick_call *call) {
  wick_indexing indexing = {0};
  wick_tensor source;
  return describe(call, &indexing, &source, wick_out(call, 0));
}

// An offset for each position. Masks are not read: the result's shape tells their count.
static int64_t index_scratch(const wick_call *call) {
  wick_indexing indexing = {.skips_masks = true};
  wick_tensor source, result;
  if (describe(call, &indexing, &source, &result) != WICK_OK) return 0;
  int64_t slice = wick_numel(&indexing.outer) * wick_numel(&indexing.inner);
  return wick_numel(wick_out(call, 0)) / wick_max(slice, 1) * (int64_t)sizeof(int64_t);
}

// The result is a sequence of runs, each evenly spaced in the source.
typedef struct index_job {
  const wick_call *call;
  wick_indexing indexing;  // with the run taken out of `inner`
  int64_t run, run_stride;
} index_job;

static void copy_runs(const void *context, int64_t begin, int64_t end, size_t worker) {
  (void)worker;
  const index_job *job = context;
  const wick_tensor *source = wick_arg_tensor(job->call, 0), *out = wick_out(job->call, 0);
  const int64_t *offsets = job->call->scratch;
  int64_t runs = wick_numel(&job->indexing.inner), positions = wick_numel(&job->indexing.positions);
  for (int64_t i = begin; i < end; i++) {
    int64_t offset = wick_offset_of(&job->indexing.outer, i / runs / positions) +
                     offsets[i / runs % positions] + wick_offset_of(&job->indexing.inner, i % runs);
    wick_row from = {wick_at(source, offset), job->run_stride * wick_item_size(source),
                     source->dtype};
    wick_convert(wick_dense_row(wick_at(out, i * job->run), out->dtype), from, job->run);
  }
}

static wick_status index_run(const wick_call *call) {
  index_job job = {.call = call, .run = 1, .run_stride = 1};
  wick_tensor source, result, *inner = &job.indexing.inner;
  WICK_TRY(describe(call, &job.indexing, &source, &result));
  WICK_TRY(wick_indexing_offsets(call, &source, &job.indexing, call->scratch));
  if (inner->rank > 0) job.run_stride = wick_stride(inner, -1);
  for (; inner->rank > 0 && wick_stride(inner, -1) == job.run * job.run_stride; inner->rank--)
    job.run *= wick_size(inner, -1);
  return wick_run_parallel(call, wick_numel(&result) / job.run, 50 + job.run / 4, copy_runs, &job);
}

#define INDEXING .shape = index_shape, .scratch_size = index_scratch, .run = index_run

const wick_op wick_op_index = {
    .names = {"aten::index.Tensor_out"}, .signature = "TY", .shape_reads = 1 << 1, INDEXING};
const wick_op wick_op_embedding = {
    .names = {"aten::embedding.out"}, .signature = "TTIBB", INDEXING};
const wick_op wick_op_index_select = {
    .names = {"aten::index_select.out"}, .signature = "TIT", INDEXING};
