// The ops that read whole slices at indices.
#include "ops/index/pairing.h"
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

// Slices of a channels-last image stay channels-last.
static wick_status index_shape(const wick_call *call) {
  wick_indexing indexing = {0};
  wick_tensor source, *out = wick_out(call, 0);
  WICK_TRY(describe(call, &indexing, &source, out));
  if (!WICK_DEVICE && out->rank == source.rank && out->rank > 2 && indexing.positions.rank == 1 &&
      source.strides[1] == 1 && source.sizes[1] > 1 && !indexing.indices[1]) {
    int order[WICK_MAX_RANK];
    wick_tensor_order(&source, order);
    if (wick_tensor_fits(out)) wick_tensor_lay_out(out, order);
  }
  return WICK_OK;
}

// The others have one tensor of indices, none of which is negative.
static bool needs_offsets(const wick_call *call) { return call->step->op == &wick_op_index; }

// An offset for each position. Masks are not read: the result's shape tells their count.
static int64_t index_scratch(const wick_call *call) {
  wick_indexing indexing = {.skips_masks = true};
  wick_tensor source, result;
  if (!needs_offsets(call) || describe(call, &indexing, &source, &result) != WICK_OK) return 0;
  int64_t slice = wick_numel(&indexing.outer) * wick_numel(&indexing.inner);
  return wick_numel(wick_out(call, 0)) / wick_max(slice, 1) * (int64_t)sizeof(int64_t);
}

static wick_status index_run(const wick_call *call) {
  wick_indexing indexing = {0};
  wick_tensor source, result = {0}, out = *wick_out(call, 0);
  WICK_TRY(describe(call, &indexing, &source, &result));
  int64_t *offsets = needs_offsets(call) ? call->scratch : NULL;
  if (offsets) WICK_TRY(wick_indexing_offsets(call, &source, &indexing, offsets));
  for (int d = 0; !offsets && d < source.rank; d++) {
    const wick_tensor *index = indexing.indices[d];
    if (!index) continue;
    WICK_TRY(wick_check_indices(call, index, 0, d, source.sizes[d]));
    if (index->rank == 0 && out.rank == source.rank) wick_tensor_remove_dim(&out, d);
  }
  wick_pairing pairing = wick_indexing_pairing(&source, &indexing, offsets, &out);
  wick_gather(call, &pairing);
  return WICK_OK;
}

#define INDEXING .shape = index_shape, .scratch_size = index_scratch, .run = index_run

const wick_op wick_op_index = {
    .names = {"aten::index.Tensor_out"}, .signature = "TY", .shape_reads = 1 << 1, INDEXING};
const wick_op wick_op_embedding = {
    .names = {"aten::embedding.out"}, .signature = "TTIBB", INDEXING};
const wick_op wick_op_index_select = {
    .names = {"aten::index_select.out"}, .signature = "TIT", INDEXING};
