#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/ops.h"
#include "ops/shape/views.h"

static wick_status flip_shape(const wick_call *call) {
  uint32_t dims = 0;
  *wick_out(call, 0) = *wick_arg_tensor(call, 0);
  return wick_check_dims(call, 1, wick_out(call, 0)->rank, &dims);
}

wick_status wick_flipped(const wick_call *call, wick_tensor *from) {
  *from = *wick_arg_tensor(call, 0);
  uint32_t dims = 0;
  WICK_TRY(wick_check_dims(call, 1, from->rank, &dims));
  for (int d = 0; d < from->rank; d++) {
    if (!(dims >> d & 1)) continue;
    from->data = wick_at(from, (from->sizes[d] - 1) * from->strides[d]);
    from->strides[d] = -from->strides[d];
  }
  return WICK_OK;
}

// A copy, since the planner takes no view with a negative stride.
static wick_status flip_run(const wick_call *call) {
  wick_tensor from;
  WICK_TRY(wick_flipped(call, &from));
  wick_copy(call->cpu, wick_out(call, 0), &from);
  return WICK_OK;
}

const wick_op wick_op_flip = {
    .names = {"aten::flip.out"}, .signature = "TL", .shape = flip_shape, .run = flip_run};
