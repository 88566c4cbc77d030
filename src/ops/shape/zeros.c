// New tensors from their sizes alone. `empty` gives zeros, so no run shows what an earlier one
// left.
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

static wick_status zeros_shape(const wick_call *call) {
  return wick_read_sizes(call, call->step->op == &wick_op_new_empty_strided, wick_out(call, 0));
}

static wick_status zeros_run(const wick_call *call) {
  wick_fill_real(call->cpu, wick_out(call, 0), call->step->op == &wick_op_ones);
  return WICK_OK;
}

#define FROM_SIZES(letters) .signature = (letters), .shape = zeros_shape, .run = zeros_run

const wick_op wick_op_zeros = {.names = {"aten::zeros.out"}, FROM_SIZES("L")};
const wick_op wick_op_ones = {.names = {"aten::ones.out"}, FROM_SIZES("L")};
const wick_op wick_op_empty = {.names = {"aten::empty.out"}, FROM_SIZES("Li")};
const wick_op wick_op_empty_dim_order = {.names = {"dim_order_ops::_empty_dim_order.out"},
                                         FROM_SIZES("Ll")};
const wick_op wick_op_empty_strided = {.names = {"aten::empty_strided.out"}, FROM_SIZES("LL")};
const wick_op wick_op_new_empty_strided = {
    .names = {"aten::new_empty_strided.out"}, .shape_only = 1, FROM_SIZES("TLL")};
