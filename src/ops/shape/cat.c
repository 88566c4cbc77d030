#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

// PyTorch lets a tensor of shape [0] stand in a list of any rank.
static bool is_skipped(const wick_tensor *t) { return t->rank == 1 && t->sizes[0] == 0; }

static wick_status cat_shape(const wick_call *call) {
  wick_tensor *out = wick_out(call, 0);
  WICK_REQUIRE(call, wick_arg_length(call, 0) > 0, "the list of tensors is empty");
  const wick_tensor *largest = wick_arg_item(call, 0, 0)->tensor;
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    const wick_tensor *part = wick_arg_item(call, 0, i)->tensor;
    WICK_REQUIRE(call, part->rank > 0, "tensor %d is 0-dim", i);
    if (is_skipped(largest) || wick_numel(part) > wick_numel(largest)) largest = part;
  }
  *out = *largest;
  WICK_TRY(wick_result_type(call, wick_arg(call, 0)->items, &out->dtype));
  if (is_skipped(largest)) return WICK_OK;
  int dim = 0;
  WICK_TRY(wick_check_dim(call, wick_arg_int(call, 1), out->rank, &dim));
  int64_t total = 0;
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    const wick_tensor *part = wick_arg_item(call, 0, i)->tensor;
    if (is_skipped(part)) continue;
    if (part->rank == out->rank) out->sizes[dim] = part->sizes[dim];
    WICK_REQUIRE(call, wick_same_shape(part, out),
                 "shapes %s and %s cannot be joined along dimension %d", wick_shape(largest).text,
                 wick_shape(part).text, dim);
    total += part->sizes[dim];
  }
  out->sizes[dim] = total;
  return WICK_OK;
}

static wick_status cat_run(const wick_call *call) {
  const wick_tensor *out = wick_out(call, 0);
  int dim = wick_wrap_dim(wick_arg_int(call, 1), out->rank);
  int64_t start = 0;
  for (int i = 0; i < wick_arg_length(call, 0); i++) {
    const wick_tensor *part = wick_arg_item(call, 0, i)->tensor;
    if (is_skipped(part)) continue;
    wick_tensor place = wick_narrow(out, dim, start, part->sizes[dim]);
    if (place.data != part->data) wick_copy(call->cpu, &place, part);
    start += part->sizes[dim];
  }
  return WICK_OK;
}

const wick_op wick_op_cat = {.names = {"aten::cat.out"},
                             .signature = "XI",
                             .concatenates = true,
                             .shape = cat_shape,
                             .run = cat_run};
