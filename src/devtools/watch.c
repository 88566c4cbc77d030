#include "devtools/watch.h"

#include "ops/core/call.h"
#include "ops/core/value.h"
#include "runtime/profile.h"
#include "runtime/session.h"

// Of one of a block's values.
typedef struct value_notes {
  bool is_read;  // a view that is not may lie in memory that has been reused
  bool is_from_gpu;
  int32_t maker;  // one more than its place among the active steps, or 0
} value_notes;

typedef struct watched_run {
  wick_result_watcher *watcher;
  void *context;
  wick_arena arena;      // for the notes
  value_notes *notes;    // of the present block
  size_t earlier_steps;  // of the blocks before it
  int32_t steps_run;     // of its own
  uint32_t blocks_begun;
  bool is_stopped;
} watched_run;

static void note_read(const wick_plan *plan, wick_id id, value_notes *notes) {
  const wick_operand *operand = plan->operands[id];
  if (id < plan->program->value_count) notes[id].is_read = true;
  for (int i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++)
    note_read(plan, operand->items.at[i], notes);
}

static void find_reads(const wick_plan *plan, value_notes *notes) {
  const wick_program *program = plan->program;
  for (int i = 0; i < program->outputs.count; i++) note_read(plan, program->outputs.at[i], notes);
  for (int32_t index = program->step_count; index-- > 0;) {
    const wick_step *step = &program->steps[index];
    if (step->op->gives_scalar || (step->op->view && !notes[step->outs.at[0]].is_read)) continue;
    for (int i = 0; i < step->args.count; i++) {
      if (!wick_arg_is_in(step->op->shape_only, i)) note_read(plan, step->args.at[i], notes);
    }
  }
}

static bool show_result(watched_run *self, const wick_plan *plan, int32_t active, int output,
                        wick_id id) {
  if (plan->operands[id]->kind != WICK_TENSOR) return true;
  wick_call call = wick_plan_call(plan, plan->active[active], NULL);
  uint64_t origin = (uint64_t)plan->program->origins[id];
  wick_result result = {wick_step_describe(&call), self->earlier_steps + (size_t)active, output,
                        origin ? (uint64_t)(self->blocks_begun - 1) << 32 | origin : 0,
                        wick_value_of(plan->operands[id])};
  result.step.is_on_gpu = self->notes[call.step->outs.at[0]].is_from_gpu;
  self->is_stopped = !self->watcher(self->context, &result);
  return !self->is_stopped;
}

static wick_status begin_block(void *context, const wick_plan *plan, wick_error *error) {
  watched_run *self = context;
  self->earlier_steps += (size_t)self->steps_run;
  self->steps_run = 0;
  self->blocks_begun++;
  wick_arena_free(&self->arena);
  self->notes = WICK_NEW(&self->arena, value_notes, (size_t)plan->program->value_count);
  if (!self->notes) return wick_memory_failure(self->arena.memory, error);
  find_reads(plan, self->notes);
  return WICK_OK;
}

// Shows the step's outputs, and then the views that stand between it and the next step to run.
static wick_status watch_step(void *context, const wick_plan *plan, int32_t index,
                              const wick_call *call) {
  watched_run *self = context;
  const wick_program *program = plan->program;
  value_notes *notes = self->notes;
  WICK_TRY(wick_call_run(call));
  int32_t next = ++self->steps_run;
  for (int i = 0; i < call->step->outs.count; i++) {
    notes[call->step->outs.at[i]].maker = next;
    notes[call->step->outs.at[i]].is_from_gpu = call->step->is_on_gpu;
    if (!show_result(self, plan, next - 1, i, call->step->outs.at[i])) return WICK_BAD_ARGUMENT;
  }
  int32_t end = next < plan->active_count ? plan->active[next] : program->step_count;
  for (const wick_step *step = program->steps + index + 1; step < program->steps + end; step++) {
    if (!step->op->view || step->args.at[0] >= program->value_count) continue;
    wick_id out = step->outs.at[0];
    int32_t maker = notes[out].maker = notes[step->args.at[0]].maker;
    if (maker && notes[out].is_read && !show_result(self, plan, maker - 1, -1, out))
      return WICK_BAD_ARGUMENT;
  }
  return WICK_OK;
}

wick_status wick_tools_watch(wick_session *session, const char *method, const wick_value *inputs,
                             size_t input_count, wick_result_watcher *watcher, void *context,
                             wick_error *error) {
  watched_run self = {.watcher = watcher,
                      .context = context,
                      .arena = wick_temporary_arena(session->arena->memory)};
  session->hook = &(wick_step_hook){begin_block, watch_step, .context = &self};
  wick_status status = wick_session_run(session, method, inputs, input_count, NULL, 0, error);
  session->hook = NULL;
  wick_arena_free(&self.arena);
  return self.is_stopped ? WICK_OK : status;
}
