#include "guard.h"

#include "base/poison.h"
#include "ops/core/call.h"

// A job of this many cycles is cut into rounds, so small tensors reach what large ones do.
enum { ROUND_CYCLES = 100000 };

static void open_bytes(const wick_region *workspace, const void *data, int64_t bytes) {
  uintptr_t offset = (uintptr_t)data - (uintptr_t)workspace->data;
  if (offset >= (uint64_t)workspace->bytes) return;
  (void)bytes;  // which only a sanitized build uses
  WICK_UNPOISON(data, (size_t)wick_min(bytes, workspace->bytes - (int64_t)offset));
}

static void open_operands(const wick_region *workspace, const wick_call *call, wick_ids ids,
                          uint32_t unread) {
  for (int i = 0; i < ids.count; i++) {
    const wick_operand *operand = call->operands[ids.at[i]];
    if (i < 32 && unread >> i & 1) continue;
    if (operand->kind == WICK_LIST) open_operands(workspace, call, operand->items, 0);
    if (operand->kind == WICK_TENSOR)
      open_bytes(workspace, operand->tensor->data, wick_tensor_span(operand->tensor));
  }
}

static wick_status run_step(void *context, const wick_plan *plan, int32_t step,
                            const wick_call *call) {
  const fuzz_guard *self = context;
  const wick_region *workspace = &self->session->workspace;
  // Its outputs are allocated at their bounds, but may have shrunk in the run before.
  if (call->step->op->lacks_schema) WICK_TRY(call->step->op->shape(call));
  WICK_POISON(workspace->data, (size_t)workspace->bytes);
  open_operands(workspace, call, call->step->args, call->step->op->shape_only);
  open_operands(workspace, call, call->step->outs, 0);
  open_bytes(workspace, call->scratch,
             plan->allocations.needs[plan->program->value_count + step].bytes);
  wick_status status = wick_call_run(call);
  WICK_UNPOISON(workspace->data, (size_t)workspace->bytes);
  if (status == WICK_OK && self->after_step) self->after_step(call, self->context);
  return status;
}

void fuzz_guard_attach(fuzz_guard *self, wick_session *session) {
  *self = (fuzz_guard){.hook = {.run_step = run_step, .context = self}, .session = session};
  session->hook = &self->hook;
  session->cpu.threads.cancel->round_cycles = ROUND_CYCLES;
}
