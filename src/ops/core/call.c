#include "ops/core/call.h"

#include <string.h>

#define KIND(kind) (1u << (kind))
enum { WHOLE = KIND(WICK_INT) | KIND(WICK_BOOLEAN), NUMBER = WHOLE | KIND(WICK_DOUBLE) };

typedef struct argument_type {
  char letter;
  unsigned kinds, item_kinds;
  const char *name;
} argument_type;

static const argument_type argument_types[] = {
    {'T', KIND(WICK_TENSOR), 0, "a tensor"},
    {'W', KIND(WICK_TENSOR) | KIND(WICK_NONE), 0, "a tensor or None"},
    {'S', NUMBER, 0, "a number"},
    {'A', KIND(WICK_TENSOR) | NUMBER, 0, "a tensor or a number"},
    {'I', WHOLE, 0, "an integer"},
    {'B', WHOLE, 0, "a boolean"},
    {'F', NUMBER, 0, "a float"},
    {'N', KIND(WICK_STRING), 0, "a string"},
    {'L', KIND(WICK_LIST), WHOLE, "a list of integers"},
    {'D', KIND(WICK_LIST), NUMBER, "a list of floats"},
    {'X', KIND(WICK_LIST), KIND(WICK_TENSOR), "a list of tensors"},
    {'Y', KIND(WICK_LIST), KIND(WICK_TENSOR) | KIND(WICK_NONE), "a list of tensors or Nones"},
};

wick_status wick_call_blame(const wick_call *call, wick_status status) {
  const wick_step *step = call->step;
  if (status == WICK_OK) return status;
  if (step->instruction < 0) {
    wick_error_prefix(call->error, "%s", step->name);
  } else {
    wick_error_prefix(call->error, "instruction %d (%s)", (int)step->instruction, step->name);
  }
  return status;
}

static wick_status check_argument(const wick_call *call, int index, char letter) {
  bool is_optional = letter >= 'a';
  const argument_type *type = argument_types;
  while (type->letter != (is_optional ? letter - 'a' + 'A' : letter)) type++;
  const wick_operand *arg = wick_arg(call, index);
  bool fits = (type->kinds & KIND(arg->kind)) || (is_optional && arg->kind == WICK_NONE);
  for (int i = 0; fits && arg->kind == WICK_LIST && i < arg->items.count; i++)
    fits = type->item_kinds & KIND(wick_arg_item(call, index, i)->kind);
  WICK_REQUIRE(call, fits, "argument %d must be %s", index, type->name);
  return WICK_OK;
}

static wick_status check_arguments(const wick_call *call) {
  const char *signature = call->step->op->signature;
  if (!signature) return WICK_OK;  // a fused group, whose layers were checked one by one
  if (!WICK_DEVICE && call->step->op->lacks_schema) return WICK_OK;
  int count = (int)strlen(signature);
  WICK_REQUIRE(call, call->step->args.count == count, "it has %d arguments, but takes %d",
               (int)call->step->args.count, count);
  for (int i = 0; i < count; i++) WICK_TRY(check_argument(call, i, signature[i]));
  return WICK_OK;
}

wick_status wick_call_check(const wick_call *call) {
  return wick_call_blame(call, check_arguments(call));
}

static wick_tensor *out_or_null(const wick_call *call, int index) {
  const wick_operand *out = call->operands[call->step->outs.at[index]];
  return out->kind == WICK_TENSOR ? out->tensor : NULL;
}

static wick_status shape_outputs(const wick_call *call) {
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_tensor *out = out_or_null(call, i);
    if (out) memset(out->strides, 0, sizeof out->strides);
  }
  WICK_TRY(call->step->op->shape(call));
  for (int i = 0; i < call->step->outs.count; i++) {
    wick_tensor *out = out_or_null(call, i);
    if (!out) continue;
    WICK_REQUIRE(call, wick_tensor_fits(out),
                 "the result would have shape %s, but sizes lie from 0 to 2^31 - 1, and their "
                 "product up to 2^40",
                 wick_shape(out).text);
    wick_tensor_make_dense(out);
    out->data = NULL;
  }
  return WICK_OK;
}

wick_status wick_call_shape(const wick_call *call) {
  return wick_call_blame(call, shape_outputs(call));
}

bool wick_call_view(const wick_call *call, int64_t *offset_bytes) {
  if (!call->step->op->view) return false;
  wick_view view = {.tensor = *wick_arg_tensor(call, 0)};
  if (call->step->op->view(call, &view) != WICK_OK || view.needs_copy) return false;
  *wick_out(call, 0) = view.tensor;
  *offset_bytes = wick_numel(&view.tensor) ? view.offset * wick_item_size(&view.tensor) : 0;
  return true;
}

bool wick_call_bind_view(const wick_call *call, int64_t *offset_bytes) {
  if (!wick_call_view(call, offset_bytes)) return false;
  char *source = wick_arg_tensor(call, 0)->data;
  wick_out(call, 0)->data = source ? source + *offset_bytes : NULL;
  return true;
}

bool wick_call_may_overwrite(const wick_call *call, int index) {
  const wick_op *op = call->step->op;
  const wick_tensor *arg = wick_operand_tensor(wick_arg(call, index)), *out = wick_out(call, 0);
  return wick_arg_is_in(op->overwrites, index) && arg && arg->dtype == out->dtype &&
         wick_same_shape(arg, out) && wick_same_layout(arg, out) &&
         (WICK_DEVICE || !op->writes_early || !op->writes_early(call));
}

wick_status wick_call_admit_view(const wick_call *call, const wick_memory *memory) {
  const wick_tensor *view = wick_out(call, 0);
  if (!memory->limit || (uint64_t)wick_tensor_bytes(view) <= memory->limit ||
      wick_numel(view) <= wick_numel(wick_arg_tensor(call, 0)))
    return WICK_OK;
  return wick_call_blame(
      call, WICK_FAIL(call->error, WICK_OUT_OF_MEMORY,
                      "the result would have shape %s, and exceed the memory limit of %zu bytes",
                      wick_shape(view).text, memory->limit));
}

bool wick_call_has_work(const wick_call *call) {
  for (int i = 0; call->step->op->run && i < call->step->outs.count; i++) {
    const wick_tensor *out = out_or_null(call, i);
    if (!out || wick_numel(out) > 0) return true;
  }
  return false;
}

int64_t wick_call_scratch_size(const wick_call *call) {
  return call->step->op->scratch_size ? call->step->op->scratch_size(call) : 0;
}

// A user's operator runs to its end, since it does not expect a job to be left out.
static wick_status run_cancellable(const wick_call *call, wick_cancel *cancel) {
  if (wick_cancel_poll(cancel)) return WICK_FAIL_CANCELLED(call->error);
  cancel->may_cut_jobs = !call->step->op->is_users;
  wick_status status = call->step->op->run(call);
  cancel->may_cut_jobs = false;
  return cancel->is_cancelled ? WICK_FAIL_CANCELLED(call->error) : status;
}

wick_status wick_call_run(const wick_call *call) {
  wick_cancel *cancel = WICK_DEVICE ? NULL : call->cpu->threads.cancel;
  return wick_call_blame(call, cancel ? run_cancellable(call, cancel) : call->step->op->run(call));
}

bool wick_writes_any_part(const wick_call *call, const wick_tensor *part) {
  (void)call, (void)part;
  return true;
}
