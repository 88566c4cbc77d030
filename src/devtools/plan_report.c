#include "devtools/plan_report.h"

#include "ops/core/value.h"
#include "runtime/options.h"
#include "runtime/profile.h"
#include "runtime/session.h"

typedef struct reporter {
  wick_arena *arena;
  wick_planned_method *method;
  const wick_plan *plan;
  int32_t *makers;  // for each value: one more than its step in the report, or 0
  int32_t *times;   // for each of the plan's times: the step in the report
} reporter;

static bool add_source(const reporter *self, wick_id id, wick_planned_step *step) {
  const wick_operand *operand = self->plan->operands[id];
  for (int i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++) {
    if (!add_source(self, operand->items.at[i], step)) return false;
  }
  if (id >= self->plan->program->value_count || !self->makers[id]) return true;
  int32_t *sources =
      wick_arena_grow(self->arena, (void *)step->sources, step->source_count, sizeof *sources);
  if (sources) sources[step->source_count++] = self->makers[id] - 1;
  step->sources = sources;
  return sources != NULL;
}

static void add_inputs(const reporter *self, const wick_compiled_method *compiled,
                       const wick_links *links) {
  for (int32_t i = 0; i < links->reads.count; i++) {
    int32_t variable = links->reads.at[i];
    const char *kind = (size_t)variable < compiled->info.input_count ? "input"
                       : compiled->variables[variable].is_state      ? "state"
                                                                     : "earlier value";
    wick_value value = wick_value_of(wick_plan_input(self->plan, (size_t)i));
    self->method->steps[self->method->step_count++].info =
        (wick_step_info){.op = kind, .exported = kind, .instruction = -1, .output = value};
    self->makers[self->plan->program->inputs.at[i]] = (int32_t)self->method->step_count;
  }
}

static bool add_steps(const reporter *self) {
  const wick_plan *plan = self->plan;
  const wick_program *program = plan->program;
  wick_planned_method *method = self->method;
  for (int32_t index = 0, active = 0; index < program->step_count; index++) {
    const wick_step *step = &program->steps[index];
    if (active < plan->active_count && plan->active[active] == index) {
      wick_planned_step *added = &method->steps[method->step_count++];
      added->info = wick_step_describe(&(wick_call){step, plan->operands, NULL, NULL, NULL});
      for (int i = 0; i < step->args.count; i++) {
        if (!add_source(self, step->args.at[i], added)) return false;
      }
      for (int i = 0; i < step->outs.count; i++)
        self->makers[step->outs.at[i]] = (int32_t)method->step_count;
      active++;
    } else if (step->op->view && step->args.at[0] < program->value_count) {
      self->makers[step->outs.at[0]] = self->makers[step->args.at[0]];
    }
    self->times[index + 1] = (int32_t)wick_max((int64_t)method->step_count - 1, 0);
  }
  self->times[program->step_count + 1] = (int32_t)wick_max((int64_t)method->step_count - 1, 0);
  return true;
}

static void add_allocations(const reporter *self) {
  const wick_allocations *allocations = &self->plan->allocations;
  for (int32_t i = 0; i < allocations->count; i++) {
    wick_need need = allocations->needs[i];
    if (need.bytes == 0) continue;
    self->method->allocations[self->method->allocation_count++] = (wick_planned_allocation){
        allocations->allocations[i].offset, need.bytes, self->times[need.first],
        self->times[need.last], i >= self->plan->program->value_count};
  }
  self->method->workspace_bytes = wick_max(self->method->workspace_bytes, allocations->total_bytes);
}

static bool report_method(const wick_session_method *planned, wick_arena *arena,
                          wick_planned_method *out) {
  const wick_compiled_method *compiled = planned->method;
  size_t most = 0;
  for (int32_t b = 0; b < compiled->block_count; b++)
    most += (size_t)planned->blocks[b].plan.allocations.count;
  out->steps = WICK_NEW(arena, wick_planned_step, most);
  out->allocations = WICK_NEW(arena, wick_planned_allocation, most);
  for (int32_t b = 0; out->steps && out->allocations && b < compiled->block_count; b++) {
    const wick_plan *plan = &planned->blocks[b].plan;
    reporter self = {arena, out, plan, WICK_NEW(arena, int32_t, (size_t)plan->program->value_count),
                     WICK_NEW(arena, int32_t, (size_t)plan->allocations.times)};
    if (!self.makers || !self.times) return false;
    self.times[0] = (int32_t)out->step_count;
    add_inputs(&self, compiled, &compiled->blocks[b].links);
    if (!add_steps(&self)) return false;
    add_allocations(&self);
  }
  return out->steps && out->allocations;
}

wick_status wick_plan_report_open(const wick_source *source, const wick_options *options,
                                  wick_plan_report *self, wick_error *error) {
  wick_options checked;
  *self = (wick_plan_report){0};
  WICK_TRY(wick_options_read(options, &checked, error));
  WICK_TRY(wick_model_start(source, &checked, true, NULL, &self->model, error));
  WICK_TRY(wick_session_start(self->model, &checked, true, &self->session, error));
  self->model_bytes = wick_memory_needed(self->model->arena->memory);
  self->session_bytes = wick_memory_needed(self->session->arena->memory);
  self->state_bytes = self->model->state_bytes;
  wick_arena *arena = self->session->arena;
  self->methods = WICK_NEW(arena, wick_planned_method, self->model->method_count);
  for (size_t i = 0; i < self->model->method_count; i++) {
    if (!self->methods || !report_method(&self->session->methods[i], arena, &self->methods[i]))
      return wick_memory_failure(arena->memory, error);
  }
  return WICK_OK;
}

void wick_plan_report_close(wick_plan_report *self) {
  wick_session_close(self->session);
  wick_model_close(self->model);
}
