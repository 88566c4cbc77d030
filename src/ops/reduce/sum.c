// Sums, means and products: (input, dims, keepdim, dtype), or (input, dtype) over all dimensions.
#include "ops/core/reduce.h"
#include "ops/ops.h"

static bool is_mean(const wick_call *call) {
  return call->step->op == &wick_op_mean || call->step->op == &wick_op_mean_all;
}

static wick_status read_dims(const wick_call *call, uint32_t *dims) {
  *dims = UINT32_MAX;
  return call->step->args.count == 2 ? WICK_OK : wick_reduce_dims(call, 1, false, dims);
}

static wick_status sum_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = wick_out(call, 0);
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  bool counts = !is_mean(call) && wick_dtype_category(input->dtype) < WICK_CATEGORY_FLOAT;
  out->dtype = counts ? WICK_INT64 : input->dtype;
  WICK_TRY(wick_read_dtype(call, call->step->args.count - 1, &out->dtype));
  wick_reduce_shape(input, dims, wick_arg_int_or(call, 2, false), out);
  return wick_require_dtype(call, out->dtype,
                            WICK_COMPLEXES | (is_mean(call) ? WICK_FLOATS : WICK_REALS));
}

static wick_status sum_run(const wick_call *call) {
  bool multiplies = call->step->op == &wick_op_prod || call->step->op == &wick_op_prod_all;
  wick_reduction total = {multiplies ? WICK_FOLD_PRODUCT : WICK_FOLD_SUM, is_mean(call)};
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  wick_reduce(call, total, wick_arg_tensor(call, 0), dims, wick_out(call, 0));
  return WICK_OK;
}

#define TOTAL(letters) .signature = (letters), .shape = sum_shape, .run = sum_run
const wick_op wick_op_sum = {.names = {"aten::sum.IntList_out"}, TOTAL("TlBi")};
const wick_op wick_op_mean = {.names = {"aten::mean.out"}, TOTAL("TlBi")};
const wick_op wick_op_mean_all = {.names = {"aten::mean.dtype_out"}, TOTAL("Ti")};
const wick_op wick_op_prod = {.names = {"aten::prod.int_out"}, TOTAL("TIBi")};
const wick_op wick_op_prod_all = {.names = {"aten::prod.out"}, TOTAL("Ti")};
