// put(input, index, source, accumulate) assigns or adds at places counted in row-major order.
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/index/pairing.h"
#include "ops/ops.h"

enum { INPUT, INDEX, SOURCE, ACCUMULATE };

static wick_status put_shape(const wick_call *call) {
  const wick_tensor *index = wick_arg_tensor(call, INDEX), *source = wick_arg_tensor(call, SOURCE);
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_tensor(call, INPUT);
  WICK_TRY(wick_require_dtype(call, index->dtype, WICK_DTYPE_BIT(WICK_INT64)));
  WICK_REQUIRE(call, wick_numel(index) == wick_numel(source),
               "there are %" PRId64 " indices for %" PRId64 " values", wick_numel(index),
               wick_numel(source));
  WICK_TRY(wick_require_indexable(call, index, 0, wick_numel(out)));
  return wick_require_same_dtype(call, out, source, "the source");
}

// An offset for each index, in the shape of the source.
static int64_t put_scratch(const wick_call *call) {
  return wick_tensor_bytes(wick_arg_tensor(call, INDEX));
}

static wick_status put_run(const wick_call *call) {
  const wick_tensor *index = wick_arg_tensor(call, INDEX), *out = wick_out(call, 0),
                    *source = wick_arg_tensor(call, SOURCE);
  int64_t size = wick_numel(out), count = wick_numel(index), *offsets = call->scratch;
  WICK_TRY(wick_check_indices(call, index, -size, 0, size));
  wick_copy_target(call);
  if (count == 0) return WICK_OK;
  bool is_contiguous = wick_tensor_is_contiguous(out);
  wick_cursor place = wick_cursor_at(index, 0);
  for (int64_t i = 0; i < count; i++) {
    int64_t at = *(const int64_t *)wick_cursor_take(&place);
    if (at < 0) at += size;
    offsets[i] = is_contiguous ? at : wick_offset_of(out, at);
  }
  wick_indexing indexing = {.outer.dtype = out->dtype, .positions = *source};
  indexing.positions.dtype = WICK_INT64;
  wick_tensor_lay_out(&indexing.positions, NULL);
  wick_pairing pairing = wick_indexing_pairing(out, &indexing, offsets, source);
  wick_scatter(call, &pairing,
               wick_arg_int(call, ACCUMULATE) ? WICK_COMBINE_ADD : WICK_COMBINE_ASSIGN);
  return WICK_OK;
}

const wick_op wick_op_put = {.names = {"aten::put.out"},
                             .signature = "TTTB",
                             .overwrites = 1,
                             .updates_part = true,
                             .shape = put_shape,
                             .scratch_size = put_scratch,
                             .run = put_run};
