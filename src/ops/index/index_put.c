// index_put(input, indices, values, accumulate) is the input after input[indices] = values, or +=.
// Of equal indices the last one wins. The result's shape does not depend on any mask, so the values
// are checked against masks only in the run.
#include "ops/core/copy.h"
#include "ops/core/map.h"
#include "ops/index/pairing.h"
#include "ops/ops.h"

enum { INPUT, INDICES, VALUES, ACCUMULATE };

// The mask, if that is the only index and one value is assigned, which `where` does in one pass.
static const wick_tensor *lone_mask(const wick_call *call) {
  const wick_tensor *index = wick_arg_length(call, INDICES) == 1
                                 ? wick_operand_tensor(wick_arg_item(call, INDICES, 0))
                                 : NULL;
  bool fills = index && index->dtype == WICK_BOOL &&
               (WICK_NUMBERS & WICK_DTYPE_BIT(wick_out(call, 0)->dtype)) &&
               wick_numel(wick_arg_tensor(call, VALUES)) == 1 && !wick_arg_int(call, ACCUMULATE);
  return fills ? index : NULL;
}

// `values` are broadcast to the shape of what is indexed, unless masks are skipped.
static wick_status describe(const wick_call *call, wick_indexing *indexing, wick_tensor *values) {
  const wick_tensor *out = wick_out(call, 0), *given = wick_arg_tensor(call, VALUES);
  wick_tensor indexed = {.dtype = out->dtype};
  WICK_TRY(wick_indexing_read(call, INDICES, out, indexing));
  WICK_TRY(wick_indexing_shape(call, out, indexing, &indexed));
  if (indexing->has_mask && indexing->skips_masks) return WICK_OK;
  WICK_REQUIRE(call, wick_tensor_fits(&indexed), "the indices pick too many elements");
  WICK_TRY(wick_require_expands(call, given, &indexed, "the tensor of values"));
  *values = wick_tensor_expand(given, &indexed);
  return WICK_OK;
}

static wick_status index_put_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0), values;
  *out = *wick_arg_tensor(call, INPUT);
  if (!lone_mask(call)) {
    WICK_TRY(
        wick_require_same_dtype(call, out, wick_arg_tensor(call, VALUES), "the tensor of values"));
  }
  return describe(call, &(wick_indexing){.skips_masks = true}, &values);
}

// An offset for each position that there would be if the masks were all true.
static int64_t index_put_scratch(const wick_call *call) {
  wick_indexing indexing = {.skips_masks = true};
  wick_tensor values;
  if (lone_mask(call) || describe(call, &indexing, &values) != WICK_OK) return 0;
  int64_t most = 1, count = indexing.has_mask ? wick_size(&indexing.positions, -1) : 1;
  for (int d = 0; indexing.has_mask && d < WICK_MAX_RANK; d++) {
    const wick_tensor *index = indexing.indices[d];
    if (index && wick_is_mask(index) && (count == 1 || wick_sizes_may_shrink(call)))
      most = wick_max(most, wick_ceil_div(wick_numel(index), wick_max(count, 1)));
  }
  return wick_size_mul(wick_tensor_bytes(&indexing.positions), most);
}

static wick_status fill_masked(const wick_call *call, const wick_tensor *mask) {
  const wick_tensor *out = wick_out(call, 0), *value = wick_arg_tensor(call, VALUES);
  wick_tensor operands[] = {
      *mask, {.data = value->data, .dtype = value->dtype}, *wick_arg_tensor(call, INPUT)};
  while (operands[0].rank < out->rank) wick_tensor_insert_dim(operands, operands[0].rank, 1, 0);
  return wick_map_tensors(call, &wick_op_where.map, out->dtype, out, operands);
}

static wick_status index_put_run(const wick_call *call) {
  if (lone_mask(call)) return fill_masked(call, lone_mask(call));
  wick_indexing indexing = {0};
  wick_tensor values = {0};
  WICK_TRY(describe(call, &indexing, &values));
  WICK_TRY(wick_indexing_offsets(call, wick_out(call, 0), &indexing, call->scratch));
  wick_copy_target(call);
  if (wick_numel(&values) == 0) return WICK_OK;
  wick_pairing pairing =
      wick_indexing_pairing(wick_out(call, 0), &indexing, call->scratch, &values);
  wick_scatter(call, &pairing,
               wick_arg_int(call, ACCUMULATE) ? WICK_COMBINE_ADD : WICK_COMBINE_ASSIGN);
  return WICK_OK;
}

const wick_op wick_op_index_put = {.names = {"aten::index_put.out", "aten::index_put_"},
                                   .signature = "TYTB",
                                   .overwrites = 1,
                                   .updates_part = true,
                                   .shape = index_put_shape,
                                   .scratch_size = index_put_scratch,
                                   .run = index_put_run};
