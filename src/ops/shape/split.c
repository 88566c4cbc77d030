// The ops that cut a tensor into a list. The importer turns each piece into a slice of its own, so
// these only check the arguments and give the number of pieces.
#include "ops/core/rules.h"
#include "ops/ops.h"

// The dimension is the last argument of all three.
static wick_status read_length(const wick_call *call, int64_t *length) {
  const wick_tensor *input = wick_arg_tensor(call, 0);
  int dim = 0;
  WICK_TRY(wick_require_rank(call, input, "the input", 1, WICK_MAX_RANK));
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, call->step->args.count - 1), input->rank, &dim));
  *length = input->sizes[dim];
  return WICK_OK;
}

static wick_status split_shape(const wick_call *call) {
  int64_t length = 0, size = wick_arg_int(call, 1);
  WICK_TRY(read_length(call, &length));
  WICK_REQUIRE(call, size > 0 || (size == 0 && length == 0),
               "a dimension of %" PRId64 " cannot be split into pieces of %" PRId64, length, size);
  return wick_give_int(call, length > size ? wick_ceil_div(length, size) : 1);
}

static wick_status split_with_sizes_shape(const wick_call *call) {
  int64_t length = 0, total = 0;
  WICK_TRY(read_length(call, &length));
  for (int i = 0; i < wick_arg_length(call, 1); i++) {
    int64_t size = wick_arg_int_at(call, 1, i);
    WICK_REQUIRE(call, size >= 0 && size <= length,
                 "a piece of %" PRId64 " does not fit a dimension of %" PRId64, size, length);
    total += size;
  }
  WICK_REQUIRE(call, total == length, "the pieces add up to %" PRId64 ", but must to %" PRId64,
               total, length);
  return wick_give_int(call, wick_arg_length(call, 1));
}

static wick_status unbind_shape(const wick_call *call) {
  int64_t length = 0;
  WICK_TRY(read_length(call, &length));
  return wick_give_int(call, length);
}

const wick_op wick_op_split = {
    .names = {"aten::split_copy.Tensor_out"}, .signature = "TII", .shape = split_shape};
const wick_op wick_op_split_with_sizes = {.names = {"aten::split_with_sizes_copy.out"},
                                          .signature = "TLI",
                                          .shape = split_with_sizes_shape};
const wick_op wick_op_unbind = {
    .names = {"aten::unbind_copy.int_out"}, .signature = "TI", .shape = unbind_shape};
