// Sums, means and products: (input, dims, keepdim, dtype), or (input, dtype) over all dimensions.
#include "ops/core/affine.h"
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
  wick_reduction sum = {.combine = wick_plain_sum.loops, .is_mean = is_mean(call)};
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  wick_reduce(call, &sum, wick_arg_tensor(call, 0), dims, wick_out(call, 0));
  return WICK_OK;
}

#define TOTAL(letters, runner) .signature = (letters), .shape = sum_shape, .run = (runner)
const wick_op wick_op_sum = {.names = {"aten::sum.IntList_out"}, TOTAL("TlBi", sum_run)};
const wick_op wick_op_mean = {.names = {"aten::mean.out"}, TOTAL("TlBi", sum_run)};
const wick_op wick_op_mean_all = {.names = {"aten::mean.dtype_out"}, TOTAL("Ti", sum_run)};

static wick_status prod_run(const wick_call *call) {
  wick_reduction product = {.combine = wick_op_mul.map.loops, .identity = 1};
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  // The loops of mul choose their kernel by the op.
  wick_call combining = wick_call_as(call, &wick_op_mul, call->step->args, &(wick_step){0});
  wick_reduce(&combining, &product, wick_arg_tensor(call, 0), dims, wick_out(call, 0));
  return WICK_OK;
}

const wick_op wick_op_prod = {.names = {"aten::prod.int_out"}, TOTAL("TIBi", prod_run)};
const wick_op wick_op_prod_all = {.names = {"aten::prod.out"}, TOTAL("Ti", prod_run)};
