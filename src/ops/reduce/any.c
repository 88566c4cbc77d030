#include "ops/core/reduce.h"
#include "ops/ops.h"

static wick_status any_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = wick_out(call, 0);
  uint32_t dims = 0;
  WICK_TRY(wick_reduce_dims(call, 1, true, &dims));
  out->dtype = input->dtype == WICK_UINT8 ? WICK_UINT8 : WICK_BOOL;  // PyTorch's old mask type
  wick_reduce_shape(input, dims, wick_arg_int_or(call, 2, false), out);
  return WICK_OK;
}

static wick_status any_run(const wick_call *call) {
  wick_tensor out = *wick_out(call, 0);
  out.dtype = WICK_BOOL;
  uint32_t dims = 0;
  WICK_TRY(wick_reduce_dims(call, 1, true, &dims));
  wick_reduce(call, (wick_reduction){.op = WICK_FOLD_MAX}, wick_arg_tensor(call, 0), dims, &out);
  return WICK_OK;
}

#define ANY(letters) .signature = (letters), .shape = any_shape, .run = any_run
const wick_op wick_op_any = {.names = {"aten::any.out"}, ANY("TIB")};
const wick_op wick_op_any_dims = {.names = {"aten::any.dims_out"}, ANY("TlB")};
const wick_op wick_op_any_all = {.names = {"aten::any.all_out"}, ANY("T")};
