// unfold(input, dim, size, step): windows along a dimension, each in a new last dimension.
#include "ops/core/view.h"
#include "ops/ops.h"

static wick_status unfold_view(const wick_call *call, wick_view *view) {
  wick_tensor *out = &view->tensor;
  int dim = 0;
  WICK_TRY(wick_require_rank(call, out, "the input", 0, WICK_MAX_RANK - 1));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim));
  int64_t size = wick_arg_int(call, 2), step = wick_arg_int(call, 3);
  int64_t length = out->rank ? out->sizes[dim] : 1, stride = out->rank ? out->strides[dim] : 1;
  WICK_REQUIRE(call, size >= 0 && size <= length,
               "a window of %" PRId64 " does not fit a dimension of %" PRId64, size, length);
  WICK_REQUIRE(call, step > 0, "the step is %" PRId64 ", but must be positive", step);
  if (out->rank > 0) {
    out->sizes[dim] = (length - size) / step + 1;
    if (out->sizes[dim] > 1) out->strides[dim] *= step;
  }
  wick_tensor_insert_dim(out, out->rank, size, stride);
  return WICK_OK;
}

const wick_op wick_op_unfold = {
    .names = {"aten::unfold_copy.out"}, .signature = "TIII", WICK_VIEW(unfold_view)};
