// The coordinates of the elements that are not zero, a row for each. nonzero_static(input, size,
// fill_value) cuts or pads that list to `size` rows.
#include "ops/core/copy.h"
#include "ops/core/cursor.h"
#include "ops/index/indexing.h"
#include "ops/ops.h"

static wick_status nonzero_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int64_t rows = wick_arg_given(call, 1) ? wick_arg_int(call, 1) : wick_count_nonzero(input);
  *wick_out(call, 0) = (wick_tensor){.dtype = WICK_INT64, .rank = 2, .sizes = {rows, input->rank}};
  return WICK_OK;
}

static int64_t nonzero_scratch(const wick_call *call) {
  return wick_numel(wick_arg_tensor(call, 0));
}

static wick_status nonzero_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0), *out = wick_out(call, 0);
  wick_tensor truths = *input;
  truths.data = call->scratch;
  truths.dtype = WICK_BOOL;
  wick_tensor_lay_out(&truths, NULL);
  wick_copy(call->cpu, &truths, input);
  int64_t *next = out->data, *end = next + wick_numel(out);
  wick_cursor place = wick_cursor_at(&truths, 0);
  for (int64_t i = 0, count = wick_numel(input); i < count && next < end;
       i++, wick_cursor_next(&place)) {
    for (int d = 0; ((const uint8_t *)truths.data)[i] && d < input->rank; d++)
      *next++ = place.at[d];
  }
  while (next < end) *next++ = wick_arg_int_or(call, 2, 0);
  return WICK_OK;
}

#define NONZERO .shape = nonzero_shape, .scratch_size = nonzero_scratch, .run = nonzero_run

const wick_op wick_op_nonzero = {
    .names = {"aten::nonzero.out"}, .signature = "T", .shape_reads = 1, NONZERO};
const wick_op wick_op_nonzero_static = {
    .names = {"aten::nonzero_static.out"}, .signature = "TII", NONZERO};
