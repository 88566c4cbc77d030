#include "runtime/profile.h"

#include "ops/core/call.h"
#include "ops/core/value.h"
#include "ops/ops.h"
#include "runtime/session.h"

wick_step_info wick_step_describe(const wick_call *call) {
  const wick_step *step = call->step;
  return (wick_step_info){
      .op = step->op->names[0],
      .exported = step->name,
      .fused = step->fused,
      .fused_count = (size_t)step->fused_count,
      .instruction = step->instruction,
      .is_on_gpu = step->is_on_gpu,
      .input = wick_value_of(step->args.count ? wick_arg(call, 0) : &(wick_operand){0}),
      .output = wick_value_of(call->operands[step->outs.at[0]])};
}

// A concatenation or a lookup reads as much as it writes. Weights on a GPU count at the file's
// width.
static double bytes_moved(const wick_call *call) {
  const wick_op *op = call->step->op;
  bool is_packed = op->pack && !call->step->is_on_gpu;
  int64_t bytes = is_packed ? op->packed_size(call) : 0;
  for (int i = 0; i < call->step->outs.count; i++) bytes += wick_tensor_bytes(wick_out(call, i));
  if (op->concatenates || op == &wick_op_embedding || op == &wick_op_index ||
      op == &wick_op_index_select)
    return 2 * (double)bytes;
  for (int i = 0; i < call->step->args.count; i++) {
    const wick_tensor *arg = wick_arg_tensor_or_null(call, i);
    bool is_read = !wick_arg_is_in((is_packed ? op->packed_args : 0) | op->shape_only, i);
    if (arg && is_read) bytes += wick_min(wick_tensor_bytes(arg), wick_tensor_span(arg));
  }
  return (double)bytes;
}

static void report_step(void *context, const wick_plan *plan, int32_t step, const wick_call *call,
                        double nanoseconds) {
  const wick_profiler *self = context;
  wick_step_info info = wick_step_describe(call);
  info.index = (size_t)plan->program->earlier_steps + (size_t)step;
  info.multiplies = call->step->op->multiplies ? (double)call->step->op->multiplies(call) : 0;
  info.bytes = bytes_moved(call);
  info.nanoseconds = nanoseconds;
  self->report(self->context, &info);
}

static wick_status time_step(void *context, const wick_plan *plan, int32_t step,
                             const wick_call *call) {
  int64_t start = wick_platform_nanoseconds();
  WICK_TRY(wick_call_run(call));
  report_step(context, plan, step, call, (double)(wick_platform_nanoseconds() - start));
  return WICK_OK;
}

void wick_session_profile(wick_session *session, wick_step_report *report, void *context) {
  if (!session) return;
  wick_profiler *self = &session->profiler;
  *self = (wick_profiler){
      {.run_step = time_step, .context = self, .report_step = report_step}, report, context};
  session->hook = report ? &self->hook : NULL;
}
