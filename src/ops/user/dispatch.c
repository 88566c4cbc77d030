// Who takes a call. The first output's mark is the taker's place in the list.
#include "ops/core/call.h"
#include "ops/core/copy.h"
#include "ops/core/rules.h"
#include "ops/user/user.h"

typedef void copy_visit(const wick_call *call, const wick_tensor *arg, wick_operand *spare);

static void visit_tensors(const wick_call *call, copy_visit *visit) {
  int spare = wick_user_spare(call, 0);
  for (int i = 0; i < call->step->args.count; i++) {
    const wick_operand *arg = wick_arg(call, i);
    for (int item = 0; item < wick_user_tensor_count(call->operands, arg); item++, spare++) {
      const wick_operand *each = arg->kind == WICK_LIST ? wick_arg_item(call, i, item) : arg;
      if (each->kind == WICK_TENSOR) visit(call, each->tensor, wick_user_out(call, spare));
    }
  }
}

static void plan_row_major_copy(const wick_call *call, const wick_tensor *arg,
                                wick_operand *spare) {
  (void)call;
  if (wick_tensor_is_contiguous(arg)) return;
  spare->mark = true;
  *spare->tensor = *arg;
  wick_tensor_lay_out(spare->tensor, NULL);
}

static void fill_copy(const wick_call *call, const wick_tensor *arg, wick_operand *spare) {
  if (spare->mark) wick_copy(call->cpu, spare->tensor, arg);
}

static void clear_outputs(const wick_call *call) {
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_operand *out = wick_user_out(call, i);
    out->mark = 0;
    *out->tensor = (wick_tensor){.dtype = out->tensor->dtype, .rank = 1};
  }
}

// Whether the arguments fit the user's own schema, or else the built-in shape rule, which then has
// set the outputs. What does not fit is for a later operator to take or to refuse.
static bool fits(const wick_call *call, const wick_user_op *user) {
  wick_step step;
  wick_call probe = wick_call_as(call, user->op.replaces, call->step->args, &step);
  probe.error = NULL;
  if (user->own_signature) {
    step.op = &(wick_op){.signature = user->own_signature};
    return wick_call_check(&probe) == WICK_OK;
  }
  step.outs.count = wick_result_count(call->step);
  return wick_call_shape(&probe) == WICK_OK;
}

static wick_status offer(const wick_call *call, const wick_user_op *user) {
  clear_outputs(call);
  if (!fits(call, user)) return WICK_DECLINED;
  WICK_TRY(wick_user_shape(call, user));
  if (user->given.flags & WICK_ANY_STRIDES) return WICK_OK;
  visit_tensors(call, plan_row_major_copy);
  for (int i = 0; i < wick_result_count(call->step); i++)
    wick_tensor_lay_out(wick_out(call, i), NULL);
  return WICK_OK;
}

static wick_status refuse(const wick_call *call) {
  for (int i = 0; i < call->step->args.count; i++) {
    const wick_tensor *t = wick_arg_tensor_or_null(call, i);
    WICK_CHECK(call->error, !t, WICK_UNSUPPORTED,
               "the call was declined, and Wick has no such operator; argument %d is %s %s", i,
               wick_dtype_name(t->dtype), wick_shape(t).text);
  }
  return WICK_FAIL(call->error, WICK_UNSUPPORTED,
                   "the call was declined, and Wick has no such operator");
}

static wick_status dispatch_shape(const wick_call *call) {
  wick_status status = WICK_DECLINED;
  int32_t place = 0;
  bool has_builtin = call->step->op->replaces != NULL;
  const wick_user_op *user = (const wick_user_op *)call->step->op;
  for (; user && (status = offer(call, user)) == WICK_DECLINED; user = user->next) place++;
  if (!user) {
    clear_outputs(call);
    status = has_builtin ? wick_fallback_shape(call) : refuse(call);
  }
  wick_user_out(call, 0)->mark = place;
  return status;
}

const wick_user_op *wick_user_taker(const wick_call *call) {
  const wick_user_op *user = (const wick_user_op *)call->step->op;
  for (int32_t place = wick_user_out(call, 0)->mark; place > 0; place--) user = user->next;
  return user;
}

bool wick_user_is_declined_for_good(const wick_call *call) {
  for (const wick_user_op *user = (const wick_user_op *)call->step->op; user; user = user->next) {
    if (user->given.flags & WICK_ANY_STRIDES) return false;
  }
  return !wick_user_taker(call);
}

// The spare outputs do not count.
static bool has_work(const wick_call *call) {
  for (int i = 0; i < wick_result_count(call->step); i++) {
    if (wick_numel(wick_out(call, i)) > 0) return true;
  }
  return false;
}

static int64_t dispatch_scratch_size(const wick_call *call) {
  const wick_user_op *user = wick_user_taker(call);
  if (!has_work(call)) return 0;
  return user ? wick_user_scratch_size(call, user) : wick_fallback_scratch_size(call);
}

static wick_status dispatch_run(const wick_call *call) {
  const wick_user_op *user = wick_user_taker(call);
  if (!has_work(call)) return WICK_OK;
  visit_tensors(call, fill_copy);
  return user ? wick_user_run(call, user) : wick_fallback_run(call);
}

// Nothing is known of what a user's operator depends on, so it is never folded or merged.
const wick_op wick_user_op_template = {.is_users = true,
                                       .is_random = true,
                                       .shape = dispatch_shape,
                                       .scratch_size = dispatch_scratch_size,
                                       .run = dispatch_run};
