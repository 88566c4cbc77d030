// Views that swap two dimensions.
#include "ops/core/view.h"
#include "ops/ops.h"

static wick_status transpose_view(const wick_call *call, wick_view *view) {
  int first = 0, second = 0;
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), view->tensor.rank, &first));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 2), view->tensor.rank, &second));
  wick_tensor_swap_dims(&view->tensor, first, second);
  return WICK_OK;
}

const wick_op wick_op_transpose = {
    .names = {"aten::transpose_copy.int_out"}, .signature = "TII", WICK_VIEW(transpose_view)};

static wick_status t_view(const wick_call *call, wick_view *view) {
  WICK_TRY(wick_require_rank(call, &view->tensor, "the input", 0, 2));
  if (view->tensor.rank == 2) wick_tensor_swap_dims(&view->tensor, 0, 1);
  return WICK_OK;
}

const wick_op wick_op_t = {.names = {"aten::t_copy.out"}, .signature = "T", WICK_VIEW(t_view)};
