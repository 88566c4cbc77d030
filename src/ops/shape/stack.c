#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

static wick_status stack_shape(const wick_call *call) {
  WICK_REQUIRE(call, wick_arg_length(call, 0) > 0, "the list of tensors is empty");
  wick_tensor *out = wick_out(call, 0);
  *out = *wick_arg_item(call, 0, 0)->tensor;
  WICK_TRY(wick_require_rank(call, out, "tensor 0", 0, WICK_MAX_RANK - 1));
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    const wick_tensor *part = wick_arg_item(call, 0, i)->tensor;
    WICK_REQUIRE(call, wick_same_shape(part, out), "shapes %s and %s cannot be stacked",
                 wick_shape(out).text, wick_shape(part).text);
  }
  int dim = 0;
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), out->rank + 1, &dim));
  wick_tensor_insert_dim(out, dim, wick_arg_length(call, 0), 0);
  return wick_result_type(call, wick_arg(call, 0)->items, &out->dtype);
}

static wick_status stack_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int dim = wick_wrap_dim(wick_arg_int(call, 1), out->rank);
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    wick_tensor place = wick_narrow(out, dim, i, 1);
    wick_tensor_remove_dim(&place, dim);
    wick_copy(call->cpu, &place, wick_arg_item(call, 0, i)->tensor);
  }
  return WICK_OK;
}

const wick_op wick_op_stack = {
    .names = {"aten::stack.out"}, .signature = "XI", .shape = stack_shape, .run = stack_run};
