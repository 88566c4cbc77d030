#include "runtime/shapes.h"

#include "base/float_mode.h"
#include "ops/core/call.h"

// A deferred step's scratch is estimated from the elements that it reads and writes.
enum { SCRATCH_BYTES_PER_ELEMENT = 16 };

bool wick_lies_within(const wick_tensor *t, const wick_tensor *bound, bool varies) {
  bool fits = t->dtype == bound->dtype && t->rank == bound->rank;
  for (int d = 0; fits && d < t->rank; d++)
    fits = varies ? t->sizes[d] <= bound->sizes[d] : t->sizes[d] == bound->sizes[d];
  return fits;
}

wick_status wick_refuse_shape(const wick_tensor *t, const wick_tensor *bound, bool varies,
                              wick_error *error) {
  return WICK_FAIL(error, WICK_BAD_ARGUMENT, "the result is %s %s, but was exported as %s %s%s",
                   wick_dtype_name(t->dtype), wick_shape(t).text, wick_dtype_name(bound->dtype),
                   varies ? "at most " : "", wick_shape(bound).text);
}

// They are there unless the file has planned a view that needs a copy.
static bool has_elements(const wick_call *call, const wick_operand *arg, bool is_item) {
  for (int i = 0; arg->kind == WICK_LIST && i < arg->items.count; i++) {
    if (!has_elements(call, call->operands[arg->items.at[i]], true)) return false;
  }
  const wick_tensor *t = wick_operand_tensor(arg);
  return !t || t->data || wick_numel(t) == 0 || (is_item && !wick_is_mask(t));
}

static wick_status check_deferred(const wick_call *call) {
  WICK_TRY(wick_call_check(call));  // a scalar's kind may depend on elements too
  for (int i = 0; i < call->step->args.count && i < 32; i++) {
    if (!(call->step->op->shape_reads >> i & 1) || has_elements(call, wick_arg(call, i), false))
      continue;
    return wick_call_blame(call, WICK_FAIL(call->error, WICK_UNSUPPORTED,
                                           "argument %d is a view of another layout", i));
  }
  return WICK_OK;
}

// A plan serves later runs, whatever their floating-point mode. But a rule that reads elements runs
// each time, and must see them as its step will.
static wick_status run_rule(wick_call *call) {
  if (call->step->is_deferred && call->step->op->shape_reads) return wick_call_shape(call);
  wick_float_mode mode = wick_float_mode_swap(WICK_FLOAT_MODE_IEEE);
  wick_status status = wick_call_shape(call);
  wick_float_mode_swap(mode);
  return status;
}

wick_status wick_shape_step(const wick_program *program, wick_call *call, wick_region *spare) {
  const wick_step *step = call->step;
  if (step->is_deferred) WICK_TRY(check_deferred(call));
  if (step->op->shape_scratch_size) {
    WICK_TRY(wick_region_grow(spare, step->op->shape_scratch_size(call), 0, call->error));
    call->scratch = spare->data;
  }
  WICK_TRY(run_rule(call));
  for (int i = 0; !step->op->gives_scalar && i < wick_result_count(step); i++) {
    wick_tensor *out = wick_out(call, i);
    const wick_tensor *bound = program->operands[step->outs.at[i]].tensor;
    bool varies = program->varies[step->outs.at[i]];
    // Only a deferred step's bounds are the file's. A size such as n - m may exceed the others'.
    if (step->is_deferred ? wick_lies_within(out, bound, varies)
                          : out->dtype == bound->dtype && out->rank == bound->rank)
      continue;
    wick_status status = wick_refuse_shape(out, bound, varies, call->error);
    out->dtype = bound->dtype;  // which the rule may start from
    return wick_call_blame(call, status);
  }
  return WICK_OK;
}

void wick_shape_at_bounds(const wick_program *program, const wick_call *call) {
  for (int i = 0; !call->step->op->gives_scalar && i < call->step->outs.count; i++)
    *wick_out(call, i) = *program->operands[call->step->outs.at[i]].tensor;
}

static int64_t count_elements(const wick_call *call, wick_ids ids) {
  int64_t count = 0;
  for (int i = 0; i < ids.count; i++) {
    const wick_operand *operand = call->operands[ids.at[i]];
    if (operand->kind == WICK_TENSOR) count = wick_size_add(count, wick_numel(operand->tensor));
    if (operand->kind == WICK_LIST)
      count = wick_size_add(count, count_elements(call, operand->items));
  }
  return count;
}

int64_t wick_scratch_at_bounds(const wick_call *call) {
  const wick_step *step = call->step;
  if (!step->op->scratch_size && !step->op->shape_scratch_size) return 0;
  int64_t count = wick_size_add(count_elements(call, step->args), count_elements(call, step->outs));
  return wick_scratch_per_worker(call, wick_size_mul(count, SCRATCH_BYTES_PER_ELEMENT));
}
