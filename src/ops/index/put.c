// put(input, index, source, accumulate) assigns or adds at places counted in row-major order.
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/index/combine.h"
#include "ops/index/indexing.h"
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

static wick_status put_run(const wick_call *call) {
  const wick_tensor *index = wick_arg_tensor(call, INDEX), *out = wick_out(call, 0);
  int64_t size = wick_numel(out);
  WICK_TRY(wick_check_indices(call, index, -size, 0, size));
  wick_copy_target(call);
  wick_cursor place = wick_cursor_at(index, 0),
              value = wick_cursor_at(wick_arg_tensor(call, SOURCE), 0);
  for (int64_t left = wick_numel(index); left > 0; left--) {
    int64_t at = *(const int64_t *)wick_cursor_take(&place);
    void *to = wick_at(out, wick_offset_of(out, at < 0 ? at + size : at));
    wick_combine(wick_arg_int(call, ACCUMULATE) ? WICK_COMBINE_ADD : WICK_COMBINE_ASSIGN,
                 wick_dense_row(to, out->dtype),
                 wick_dense_row(wick_cursor_take(&value), out->dtype), 1);
  }
  return WICK_OK;
}

const wick_op wick_op_put = {.names = {"aten::put.out"},
                             .signature = "TTTB",
                             .overwrites = 1,
                             .updates_part = true,
                             .shape = put_shape,
                             .run = put_run};
