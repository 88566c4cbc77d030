// Views that keep the elements in their row-major order.
#include "ops/core/view.h"
#include "ops/ops.h"

static wick_status reshape_view(const wick_call *call, wick_view *view) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = &view->tensor;
  WICK_TRY(wick_read_sizes(call, 1, out));
  wick_tensor wanted = *out;
  int inferred = -1;
  for (int d = 0; d < out->rank && inferred < 0; d++) {
    if (out->sizes[d] == -1) out->sizes[inferred = d] = 1;
  }
  bool fits = wick_tensor_fits(out) && (inferred < 0 || wick_numel(out) > 0);
  if (fits && inferred >= 0) out->sizes[inferred] = wick_numel(input) / wick_numel(out);
  WICK_REQUIRE(call, fits && wick_numel(out) == wick_numel(input),
               "shape %s cannot be viewed as %s", wick_shape(input).text, wick_shape(&wanted).text);
  wick_tensor_lay_out(out, NULL);
  view->needs_copy = !wick_tensor_reshape(input, out);
  return WICK_OK;
}

const wick_op wick_op_view = {.names = {"aten::view_copy.out", "executorch_prim::et_view.default"},
                              .signature = "TL",
                              WICK_VIEW(reshape_view)};

static wick_status unsqueeze_view(const wick_call *call, wick_view *view) {
  int dim = 0;
  WICK_TRY(wick_require_rank(call, &view->tensor, "the input", 0, WICK_MAX_RANK - 1));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), view->tensor.rank + 1, &dim));
  wick_tensor_insert_dim(&view->tensor, dim, 1, 0);
  return WICK_OK;
}

const wick_op wick_op_unsqueeze = {
    .names = {"aten::unsqueeze_copy.out"}, .signature = "TI", WICK_VIEW(unsqueeze_view)};

static wick_status squeeze_view(const wick_call *call, wick_view *view) {
  uint32_t dims = 0;
  WICK_TRY(wick_check_dims(call, 1, view->tensor.rank, &dims));
  for (int d = view->tensor.rank - 1; d >= 0; d--) {
    if ((dims >> d & 1) && view->tensor.sizes[d] == 1) wick_tensor_remove_dim(&view->tensor, d);
  }
  return WICK_OK;
}

const wick_op wick_op_squeeze = {
    .names = {"aten::squeeze_copy.dim_out"}, .signature = "TI", WICK_VIEW(squeeze_view)};
const wick_op wick_op_squeeze_dims = {
    .names = {"aten::squeeze_copy.dims_out"}, .signature = "TL", WICK_VIEW(squeeze_view)};

// A batch of matrices as one of rank 3, whatever its sizes are in this run.
static wick_status flatten_batch_view(const wick_call *call, wick_view *view) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor batch = *input, *out = &view->tensor;
  batch.rank -= 2;
  *out = (wick_tensor){.data = input->data,
                       .dtype = input->dtype,
                       .rank = 3,
                       .sizes = {wick_numel(&batch), wick_size(input, -2), wick_size(input, -1)}};
  view->needs_copy = !wick_tensor_reshape(input, out);
  return WICK_OK;
}

const wick_op wick_op_flatten_batch = {
    .names = {"wick::flatten_batch"}, .signature = "T", WICK_VIEW(flatten_batch_view)};
