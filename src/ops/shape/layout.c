// Casts, clones and changes of layout. Layout is Wick's to choose, so a file's own changes of dim
// order do nothing: only `wick::layout` moves elements.
#include "ops/core/view.h"
#include "ops/ops.h"

static wick_status same_view(const wick_call *call, wick_view *view) {
  (void)call, (void)view;
  return WICK_OK;
}

static wick_status cast_view(const wick_call *call, wick_view *view) {
  wick_dtype dtype = wick_out(call, 0)->dtype;
  view->needs_copy = dtype != view->tensor.dtype;
  view->tensor.dtype = dtype;
  return WICK_OK;
}

const wick_op wick_op_alias = {
    .names = {"aten::alias_copy.out", "aten::detach_copy.out", "aten::lift_fresh_copy.out"},
    .signature = "T",
    WICK_VIEW(same_view)};
const wick_op wick_op_device_copy = {
    .names = {"et_copy::_h2d_copy.out", "et_copy::_d2h_copy.out", "llama::fallback.out"},
    .signature = "T",
    WICK_VIEW(same_view)};
const wick_op wick_op_clone = {
    .names = {"aten::clone.out"}, .signature = "Ti", WICK_VIEW(same_view)};
const wick_op wick_op_to = {
    .names = {"aten::_to_copy.out"}, .signature = "TBi", WICK_VIEW(cast_view)};
const wick_op wick_op_to_dim_order = {
    .names = {"dim_order_ops::_to_dim_order_copy.out", "dim_order_ops::_clone_dim_order.out"},
    .signature = "TBl",
    WICK_VIEW(cast_view)};

// layout(input, order) is dense in that dim order. With no order, only its last dimension need be.
static wick_status layout_view(const wick_call *call, wick_view *view) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  bool has_order = wick_arg_given(call, 1);
  if (!has_order && (input->rank == 0 || wick_size(input, -1) <= 1 || wick_stride(input, -1) == 1))
    return WICK_OK;
  int order[WICK_MAX_RANK] = {0};
  for (int d = 0; d < input->rank; d++) order[d] = has_order ? (int)wick_arg_int_at(call, 1, d) : d;
  wick_tensor_lay_out(&view->tensor, order);
  view->needs_copy = !wick_same_layout(&view->tensor, input);
  return WICK_OK;
}

const wick_op wick_op_layout = {
    .names = {"wick::layout"}, .signature = "Tl", WICK_VIEW(layout_view)};
