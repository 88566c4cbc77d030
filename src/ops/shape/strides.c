// Views that reorder, repeat or leave out elements by their strides.
#include "ops/core/view.h"
#include "ops/ops.h"

static wick_status permute_view(const wick_call *call, wick_view *view) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  uint32_t dims = 0;
  WICK_REQUIRE(call, wick_arg_length(call, 1) == input->rank,
               "%d dimensions are listed for a tensor of rank %d", wick_arg_length(call, 1),
               input->rank);
  WICK_TRY(wick_check_dims(call, 1, input->rank, &dims));
  for (int d = 0; d < input->rank; d++) {
    int from = wick_wrap_dim(wick_arg_int_at(call, 1, d), input->rank);
    view->tensor.sizes[d] = input->sizes[from];
    view->tensor.strides[d] = input->strides[from];
  }
  return WICK_OK;
}

const wick_op wick_op_permute = {.names = {"aten::permute_copy.out", "cortex_m::transpose.out"},
                                 .signature = "TL",
                                 WICK_VIEW(permute_view)};

static wick_status expand_view(const wick_call *call, wick_view *view) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor shape = {0};
  WICK_TRY(wick_read_sizes(call, 1, &shape));
  for (int d = -1; d >= -wick_min(input->rank, shape.rank); d--) {
    if (wick_size(&shape, d) == -1) shape.sizes[shape.rank + d] = wick_size(input, d);
  }
  WICK_TRY(wick_require_expands(call, input, &shape, "the input"));
  view->tensor = wick_tensor_expand(input, &shape);
  return WICK_OK;
}

const wick_op wick_op_expand = {
    .names = {"aten::expand_copy.out"}, .signature = "TLB", WICK_VIEW(expand_view)};

static int64_t slice_bound(int64_t index, int64_t size) {
  return wick_clamp(index < 0 ? index + size : index, 0, size);
}

static wick_status slice_view(const wick_call *call, wick_view *view) {
  wick_tensor *out = &view->tensor;
  int dim = 0;
  WICK_TRY(wick_require_rank(call, out, "the input", 1, WICK_MAX_RANK));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim));
  int64_t size = out->sizes[dim], step = wick_arg_int(call, 4);
  WICK_REQUIRE(call, step > 0, "the step is %" PRId64 ", but must be positive", step);
  step = wick_min(step, wick_max(size, 1));
  int64_t start = slice_bound(wick_arg_int_or(call, 2, 0), size);
  int64_t end = wick_max(slice_bound(wick_arg_int_or(call, 3, size), size), start);
  view->offset = start * out->strides[dim];
  out->sizes[dim] = wick_ceil_div(end - start, step);
  if (out->sizes[dim] > 1) out->strides[dim] *= step;
  return WICK_OK;
}

const wick_op wick_op_slice = {
    .names = {"aten::slice_copy.Tensor_out"}, .signature = "TIiiI", WICK_VIEW(slice_view)};

static wick_status select_view(const wick_call *call, wick_view *view) {
  wick_tensor *out = &view->tensor;
  int dim = 0;
  WICK_TRY(wick_require_rank(call, out, "the input", 1, WICK_MAX_RANK));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim));
  int64_t index = wick_arg_int(call, 2), size = out->sizes[dim];
  WICK_REQUIRE(call, index >= -size && index < size,
               "index %" PRId64 " is out of range for dimension %d of size %" PRId64, index, dim,
               size);
  view->offset = (index < 0 ? index + size : index) * out->strides[dim];
  wick_tensor_remove_dim(out, dim);
  return WICK_OK;
}

const wick_op wick_op_select = {
    .names = {"aten::select_copy.int_out"}, .signature = "TII", WICK_VIEW(select_view)};

static wick_status narrow_view(const wick_call *call, wick_view *view) {
  wick_tensor *out = &view->tensor;
  int dim = 0;
  WICK_TRY(wick_require_rank(call, out, "the input", 1, WICK_MAX_RANK));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim));
  int64_t size = out->sizes[dim], given = wick_arg_int(call, 2),
          start = given < 0 ? given + size : given, length = wick_arg_int(call, 3);
  WICK_REQUIRE(call, start >= 0 && length >= 0 && length <= size - start,
               "%" PRId64 " elements from %" PRId64 " do not lie within a size of %" PRId64, length,
               given, size);
  view->offset = start * out->strides[dim];
  out->sizes[dim] = length;
  return WICK_OK;
}

const wick_op wick_op_narrow = {
    .names = {"aten::narrow_copy.out"}, .signature = "TIII", WICK_VIEW(narrow_view)};

// (input, offset, dim1, dim2). The diagonal becomes the last dimension.
static wick_status diagonal_view(const wick_call *call, wick_view *view) {
  wick_tensor *out = &view->tensor;
  int rows = 0, columns = 0;
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 2), out->rank, &rows));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 3), out->rank, &columns));
  WICK_REQUIRE(call, rows != columns, "dimension %d is named twice", rows);
  int64_t offset = wick_clamp(wick_arg_int(call, 1), -out->sizes[rows], out->sizes[columns]);
  int64_t top = wick_max(-offset, 0), left = wick_max(offset, 0),
          stride = out->strides[rows] + out->strides[columns];
  int64_t length = wick_min(out->sizes[rows] - top, out->sizes[columns] - left);
  view->offset = top * out->strides[rows] + left * out->strides[columns];
  wick_tensor_remove_dim(out, (int)wick_max(rows, columns));
  wick_tensor_remove_dim(out, (int)wick_min(rows, columns));
  wick_tensor_insert_dim(out, out->rank, length, stride);
  return WICK_OK;
}

const wick_op wick_op_diagonal = {
    .names = {"aten::diagonal_copy.out"}, .signature = "TIII", WICK_VIEW(diagonal_view)};
