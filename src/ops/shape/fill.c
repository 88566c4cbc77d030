// Tensors of one repeated value.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

static int value_arg(const wick_call *call) {
  return call->step->op == &wick_op_scalar_tensor ? 0 : 1;
}

static wick_status check_value(const wick_call *call) {
  wick_element element;
  const wick_tensor *value = wick_arg_tensor_or_null(call, value_arg(call));
  wick_dtype dtype = wick_out(call, 0)->dtype;
  if (dtype == WICK_COMPLEX32) dtype = WICK_COMPLEX64;  // whose range PyTorch checks instead
  if (!value) return wick_cast_scalar(call, value_arg(call), dtype, &element);
  WICK_REQUIRE(call, value->rank == 0, "the value has shape %s, but must be a 0-dim tensor",
               wick_shape(value).text);
  return WICK_OK;
}

static wick_status fill_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  wick_tensor value = wick_as_tensor(wick_arg(call, value_arg(call)));
  wick_element element;
  wick_convert(wick_dense_row(&element, out->dtype), wick_dense_row(value.data, value.dtype), 1);
  wick_fill(call->cpu, out, &element);
  return WICK_OK;
}

static wick_status like_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  wick_dtype declared = out->dtype;
  *out = *wick_arg_tensor(call, 0);
  if (call->step->op == &wick_op_full_like) out->dtype = declared;
  return check_value(call);
}

#define LIKE(letters) .signature = (letters), .shape_only = 1, .shape = like_shape, .run = fill_run

const wick_op wick_op_fill = {.names = {"aten::fill.Scalar_out", "aten::fill.Tensor_out"},
                              LIKE("TA")};
const wick_op wick_op_full_like = {.names = {"aten::full_like.out"}, LIKE("TSi")};

static wick_status full_shape(const wick_call *call) {
  WICK_TRY(wick_read_sizes(call, 0, wick_out(call, 0)));
  return check_value(call);
}

const wick_op wick_op_full = {
    .names = {"aten::full.out"}, .signature = "LS", .shape = full_shape, .run = fill_run};

static wick_status scalar_tensor_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  out->rank = 0;
  // PyTorch lets a lone value overflow a half type to infinity.
  return wick_dtype_is_float(out->dtype) && wick_item_size(out) == 2 ? WICK_OK : check_value(call);
}

const wick_op wick_op_scalar_tensor = {.names = {"aten::scalar_tensor.out"},
                                       .signature = "S",
                                       .shape = scalar_tensor_shape,
                                       .run = fill_run};
