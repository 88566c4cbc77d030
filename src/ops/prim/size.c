// A tensor's sizes as scalars, from which a model with dynamic shapes computes others.
#include "ops/core/rules.h"
#include "ops/ops.h"

static wick_status sym_size_shape(const wick_call *call) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int dim = 0;
  WICK_TRY(wick_require_rank(call, input, "the input", 1, WICK_MAX_RANK));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), input->rank, &dim));
  return wick_give_int(call, input->sizes[dim]);
}

const wick_op wick_op_sym_size = {.names = {"aten::sym_size.int"},
                                  .signature = "TI",
                                  .gives_scalar = true,
                                  .shape_only = 1,
                                  .shape = sym_size_shape};

static wick_status sym_numel_shape(const wick_call *call) {
  return wick_give_int(call, wick_numel(wick_arg_tensor(call, 0)));
}

const wick_op wick_op_sym_numel = {.names = {"aten::sym_numel"},
                                   .signature = "T",
                                   .gives_scalar = true,
                                   .shape_only = 1,
                                   .shape = sym_numel_shape};
