#include "runtime/replan.h"

#include "ops/core/call.h"
#include "runtime/shapes.h"

// Tensors in the workspace may share memory on the strength of their offsets.
static bool move_view(wick_plan *plan, const wick_step *step, int64_t offset) {
  wick_place source = wick_plan_place(plan, step->args.at[0]);
  wick_place *place = &plan->places[step->outs.at[0]];
  bool is_computed = source.owner < plan->program->value_count && plan->writers[source.owner] >= 0;
  if (is_computed) return place->offset == source.offset + offset;
  place->offset = source.offset + offset;
  return true;
}

static bool replan_step(wick_plan *plan, int32_t index) {
  const wick_program *program = plan->program;
  const wick_step *step = &program->steps[index];
  wick_call call = {step, plan->operands, plan->cpu, NULL, NULL};
  if (step->op->gives_scalar) return wick_shape_step(program, &call, plan->spare) == WICK_OK;
  const wick_tensor *out = wick_out(&call, 0), before = *out;
  int64_t offset = 0;
  if (wick_shape_step(program, &call, plan->spare) != WICK_OK) return false;
  bool is_view = wick_call_bind_view(&call, &offset),
       was_view = plan->writers[step->outs.at[0]] < 0;
  if (is_view != was_view || !wick_same_shape(out, &before) || !wick_same_layout(out, &before))
    return false;
  if (is_view) return move_view(plan, step, offset);
  return !wick_call_has_work(&call) ||
         wick_call_scratch_size(&call) <=
             plan->allocations.needs[program->value_count + index].bytes;
}

bool wick_replan(wick_plan *plan) {
  const wick_program *program = plan->program;
  if (!program->can_replan) return false;
  plan->workspace = NULL;
  for (int32_t i = 0; i < program->dependent_count; i++) {
    if (!replan_step(plan, program->dependents[i])) return false;
  }
  return true;
}
