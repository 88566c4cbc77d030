// Products: (input, dim, keepdim, dtype), or (input, dtype) over all dimensions.
#include "ops/core/reduce.h"
#include "ops/ops.h"

static wick_status read_dims(const wick_call *call, uint32_t *dims) {
  *dims = UINT32_MAX;
  return call->step->op == &wick_op_prod_all ? WICK_OK : wick_reduce_dims(call, 1, false, dims);
}

static wick_status prod_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  wick_tensor *out = wick_out(call, 0);
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  out->dtype = wick_dtype_category(input->dtype) < WICK_CATEGORY_FLOAT ? WICK_INT64 : input->dtype;
  WICK_TRY(wick_read_dtype(call, call->step->args.count - 1, &out->dtype));
  wick_reduce_shape(input, dims, wick_arg_int_or(call, 2, false), out);
  return wick_require_dtype(call, out->dtype, WICK_REALS | WICK_COMPLEXES);
}

static wick_status prod_run(const wick_call *call) {
  wick_reduction product = {.combine = wick_op_mul.map.loops, .identity = 1};
  uint32_t dims = 0;
  WICK_TRY(read_dims(call, &dims));
  wick_step step = *call->step;
  step.op = &wick_op_mul;  // its loops choose their kernel by the op
  wick_call combining = *call;
  combining.step = &step;
  wick_reduce(&combining, &product, wick_arg_tensor(call, 0), dims, wick_out(call, 0));
  return WICK_OK;
}

const wick_op wick_op_prod = {
    .names = {"aten::prod.int_out"}, .signature = "TIBi", .shape = prod_shape, .run = prod_run};
const wick_op wick_op_prod_all = {
    .names = {"aten::prod.out"}, .signature = "Ti", .shape = prod_shape, .run = prod_run};
