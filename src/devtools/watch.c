#include "devtools/watch.h"

#include "devtools/step_info.h"
#include "ops/core/call.h"
#include "runtime/session.h"

typedef struct watched_run {
  wick_result_watcher *watcher;
  void *context;
  wick_memory *memory;
  size_t steps_run;
  uint32_t blocks_run;
  bool is_stopped;
} watched_run;

// Of one of a block's values.
typedef struct value_notes {
  bool is_read;   // a view that is not may lie in memory that has been reused
  int32_t maker;  // one more than its place among the active steps, or 0
} value_notes;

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
      if (i >= 32 || !(step->op->shape_only >> i & 1)) note_read(plan, step->args.at[i], notes);
    }
  }
}

static bool show_result(watched_run *self, const wick_plan *plan, int32_t active, int output,
                        wick_id id) {
  if (plan->operands[id]->kind != WICK_TENSOR) return true;
  wick_call call = wick_plan_call(plan, plan->active[active], NULL);
  uint64_t origin = (uint64_t)plan->program->origins[id];
  wick_result result = {wick_step_describe(&call), self->steps_run + (size_t)active, output,
                        origin ? (uint64_t)self->blocks_run << 32 | origin : 0,
                        wick_value_of(plan->operands[id])};
  self->is_stopped = !self->watcher(self->context, &result);
  return !self->is_stopped;
}

static wick_status run_steps(watched_run *self, const wick_plan *plan, value_notes *notes,
                             wick_error *error) {
  const wick_program *program = plan->program;
  for (int32_t index = 0, active = 0; index < program->step_count; index++) {
    const wick_step *step = &program->steps[index];
    wick_id out = step->outs.at[0];
    if (active < plan->active_count && plan->active[active] == index) {
      wick_call call = wick_plan_call(plan, index, error);
      WICK_TRY(wick_call_run(&call));
      for (int i = 0; i < step->outs.count; i++) {
        notes[step->outs.at[i]].maker = active + 1;
        if (!show_result(self, plan, active, i, step->outs.at[i])) return WICK_BAD_ARGUMENT;
      }
      active++;
    } else if (step->op->view && step->args.at[0] < program->value_count) {
      int32_t maker = notes[out].maker = notes[step->args.at[0]].maker;
      if (maker && notes[out].is_read && !show_result(self, plan, maker - 1, -1, out))
        return WICK_BAD_ARGUMENT;
    }
  }
  return WICK_OK;
}

static wick_status watch_block(void *context, int32_t block, const wick_plan *plan,
                               wick_error *error) {
  (void)block;
  watched_run *self = context;
  wick_arena arena = wick_temporary_arena(self->memory);
  value_notes *notes = WICK_NEW(&arena, value_notes, (size_t)plan->program->value_count);
  if (notes) find_reads(plan, notes);
  wick_status status =
      notes ? run_steps(self, plan, notes, error) : wick_memory_failure(self->memory, error);
  wick_arena_free(&arena);
  self->steps_run += (size_t)plan->active_count;
  self->blocks_run++;
  return status;
}

wick_status wick_tools_watch(wick_session *session, const char *method, const wick_value *inputs,
                             size_t input_count, wick_result_watcher *watcher, void *context,
                             wick_error *error) {
  watched_run self = {.watcher = watcher, .context = context, .memory = session->arena->memory};
  session->observer = &(wick_observer){watch_block, &self};
  wick_status status = wick_session_run(session, method, inputs, input_count, NULL, 0, error);
  session->observer = NULL;
  return self.is_stopped ? WICK_OK : status;
}

static wick_status stop_when_planned(void *context, int32_t block, const wick_plan *plan,
                                     wick_error *error) {
  (void)block, (void)plan;
  *(bool *)context = true;
  return WICK_FAIL_CANCELLED(error);
}

wick_status wick_tools_plan(wick_session *session, const char *method, const wick_value *inputs,
                            size_t input_count) {
  bool is_planned = false;
  session->observer = &(wick_observer){stop_when_planned, &is_planned};
  wick_status status = wick_session_run(session, method, inputs, input_count, NULL, 0, NULL);
  session->observer = NULL;
  return is_planned ? WICK_OK : status;
}
