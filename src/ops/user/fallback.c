// The built-in operator, for a call that the users' declined. That is known only once the shapes
// are, so the layouts and casts that it would have had as nodes are done here.
#include <string.h>

#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/user/user.h"

typedef struct builtin_call {
  wick_call call;
  wick_step step;
  wick_id args[WICK_MAX_ARGS], outs[WICK_MAX_ARGS];
} builtin_call;

// The call as the built-in operator sees it, with copies in place of their originals.
static const wick_call *as_builtin(const wick_call *call, builtin_call *self) {
  const wick_step *step = call->step;
  int outputs = wick_result_count(call->step);
  for (int i = 0; i < step->args.count; i++) {
    int spare = wick_user_spare(call, i);
    bool is_copied = wick_arg(call, i)->kind == WICK_TENSOR && wick_user_out(call, spare)->mark;
    self->args[i] = is_copied ? step->outs.at[spare] : step->args.at[i];
  }
  for (int i = 0; i < outputs; i++)
    self->outs[i] = step->outs.at[wick_user_out(call, outputs + i)->mark ? outputs + i : i];
  self->call =
      wick_call_as(call, step->op->replaces, (wick_ids){self->args, step->args.count}, &self->step);
  self->step.outs = (wick_ids){self->outs, outputs};
  return &self->call;
}

// Returns whether argument `index` needs a copy.
static bool plan_copy(const wick_call *call, int index, bool *is_widened) {
  const wick_op *op = call->step->op->replaces;
  const wick_tensor *arg = wick_arg_tensor_or_null(call, index);
  if (!arg) return false;
  int layout = op->layouts && (size_t)index < strlen(op->layouts) ? op->layouts[index] : '-';
  wick_tensor copy = *arg;
  if (layout == 'L') wick_tensor_set_channels_last(&copy);
  if (layout == 'C' || (layout == 'R' && copy.rank > 0 && wick_stride(&copy, -1) != 1))
    wick_tensor_lay_out(&copy, NULL);
  if (op->widens) copy.dtype = wick_widened(copy.dtype);
  if (copy.dtype == arg->dtype && wick_same_layout(&copy, arg)) return false;
  *is_widened |= copy.dtype != arg->dtype;
  wick_operand *spare = wick_user_out(call, wick_user_spare(call, index));
  spare->mark = true;
  *spare->tensor = copy;
  wick_tensor_make_dense(spare->tensor);
  return true;
}

wick_status wick_fallback_shape(const wick_call *call) {
  const wick_op *op = call->step->op->replaces;
  builtin_call builtin;
  WICK_TRY(op->shape(as_builtin(call, &builtin)));
  bool has_copies = false, is_widened = false;
  for (int i = 0; i < call->step->args.count; i++) has_copies |= plan_copy(call, i, &is_widened);
  if (!has_copies) return WICK_OK;
  for (int i = 0, outputs = wick_result_count(call->step); i < outputs; i++) {
    wick_tensor *out = wick_out(call, i);
    wick_user_out(call, outputs + i)->mark = is_widened;
    wick_out(call, outputs + i)->dtype = wick_widened(out->dtype);
    if (!is_widened) memset(out->strides, 0, sizeof out->strides);
  }
  return op->shape(as_builtin(call, &builtin));
}

int64_t wick_fallback_shape_scratch_size(const wick_call *call) {
  wick_step step = *call->step;
  step.op = step.op->replaces;
  step.outs.count = wick_result_count(call->step);
  return step.op->shape_scratch_size(&(wick_call){&step, call->operands, call->cpu, NULL, NULL});
}

int64_t wick_fallback_scratch_size(const wick_call *call) {
  const wick_op *op = call->step->op->replaces;
  builtin_call builtin;
  return op->scratch_size ? op->scratch_size(as_builtin(call, &builtin)) : 0;
}

// The output has memory of its own, so a view is copied there.
static wick_status run_view(const wick_call *call) {
  wick_view view = {.tensor = *wick_arg_tensor(call, 0)};
  WICK_TRY(call->step->op->view(call, &view));
  if (view.needs_copy) return call->step->op->run(call);
  view.tensor.data = wick_at(&view.tensor, view.offset);
  wick_copy(call->cpu, wick_out(call, 0), &view.tensor);
  return WICK_OK;
}

wick_status wick_fallback_run(const wick_call *call) {
  const wick_op *op = call->step->op->replaces;
  builtin_call builtin;
  WICK_TRY((op->view ? run_view : op->run)(as_builtin(call, &builtin)));
  for (int i = 0, outputs = wick_result_count(call->step); i < outputs; i++) {
    if (wick_user_out(call, outputs + i)->mark)
      wick_copy(call->cpu, wick_out(call, i), wick_out(call, outputs + i));
  }
  return WICK_OK;
}
