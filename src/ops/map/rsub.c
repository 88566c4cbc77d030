// rsub(a, b, alpha) is sub(b, a, alpha).
#include "ops/core/map.h"
#include "ops/ops.h"

static wick_status as_sub(const wick_call *call, wick_status (*action)(const wick_call *call)) {
  const wick_id *given = call->step->args.at;
  wick_id swapped[] = {given[1], given[0], given[2]};
  wick_call sub = wick_call_as(call, &wick_op_sub, (wick_ids){swapped, 3}, &(wick_step){0});
  return action(&sub);
}

static wick_status rsub_shape(const wick_call *call) { return as_sub(call, wick_op_sub.shape); }
static wick_status rsub_run(const wick_call *call) { return as_sub(call, wick_op_sub.run); }

const wick_op wick_op_rsub = {.names = {"aten::rsub.Scalar_out", "aten::rsub.Tensor_out"},
                              .signature = "TAS",
                              .overwrites = 3,
                              .shape = rsub_shape,
                              .run = rsub_run};
