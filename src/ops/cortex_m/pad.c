// Its two lists have four amounts each, for the dimensions as they lie in memory, after as many
// unused ones as the rank is below 4. The importer therefore gives it the file's layout.
#include <string.h>

#include "ops/cortex_m/family.h"

enum { BORDER_BEFORE = 1, BORDER_AFTER, BORDER_VALUE };

static int64_t border_of(const wick_call *call, int arg, int dim) {
  static const int place_in_nhwc[] = {0, 3, 1, 2};
  const wick_tensor *t = wick_arg_tensor(call, 0);
  // Where the sizes leave the layout open, ExecuTorch takes it for channels-last.
  bool is_nhwc =
      t->rank == 4 && (t->sizes[1] == 1 || t->sizes[2] * t->sizes[3] == 1 || t->strides[1] == 1);
  return wick_arg_int_at(call, arg, is_nhwc ? place_in_nhwc[dim] : 4 - t->rank + dim);
}

static wick_status cortex_pad_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  int32_t value = 0;
  WICK_TRY(wick_cortex_m_int8(call, 0, "the input", 1, 4));
  WICK_TRY(wick_cortex_m_int(call, BORDER_VALUE, "pad_value", INT8_MIN, INT8_MAX, &value));
  *out = *wick_arg_tensor(call, 0);
  for (int arg = BORDER_BEFORE; arg <= BORDER_AFTER; arg++) {
    WICK_REQUIRE(call, wick_arg_length(call, arg) == 4, "a list has %d amounts, but needs 4",
                 wick_arg_length(call, arg));
    for (int d = 0; d < out->rank; d++) {
      int64_t added = border_of(call, arg, d);
      WICK_REQUIRE(call, added >= 0 && added <= WICK_MAX_SIZE,
                   "an amount is %" PRId64 ", but must lie from 0 to 2^31 - 1", added);
      out->sizes[d] += added;
    }
  }
  return WICK_OK;
}

// The exporter puts a pad of nothing before many pools.
static wick_status cortex_pad_view(const wick_call *call, wick_view *view) {
  for (int d = 0; d < view->tensor.rank; d++)
    view->needs_copy |=
        border_of(call, BORDER_BEFORE, d) > 0 || border_of(call, BORDER_AFTER, d) > 0;
  return WICK_OK;
}

static wick_status cortex_pad_run(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor inside = *wick_out(call, 0);
  memset(inside.data, (int)wick_arg_int(call, BORDER_VALUE), (size_t)wick_numel(&inside));
  if (wick_numel(input) == 0) return WICK_OK;
  for (int d = 0; d < input->rank; d++) {
    inside.data = wick_at(&inside, border_of(call, BORDER_BEFORE, d) * inside.strides[d]);
    inside.sizes[d] = input->sizes[d];
  }
  wick_cortex_m_copy(&inside, input);
  return WICK_OK;
}

const wick_op wick_op_cortex_m_pad = {.names = {"cortex_m::pad.out"},
                                      .signature = "TLLI",
                                      .shape = cortex_pad_shape,
                                      .view = cortex_pad_view,
                                      .run = cortex_pad_run};
