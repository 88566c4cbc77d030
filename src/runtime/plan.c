#include "runtime/plan.h"

#include "ops/core/call.h"
#include "runtime/shapes.h"

bool wick_plan_init(wick_plan *plan, const wick_program *program, wick_cpu_context *cpu,
                    wick_arena *arena) {
  size_t values = (size_t)program->value_count;
  *plan = (wick_plan){.program = program, .cpu = cpu};
  plan->operands = WICK_NEW(arena, wick_operand *, (size_t)program->operand_count);
  plan->places = WICK_NEW(arena, wick_place, values);
  plan->borrowed = WICK_NEW(arena, void *, values);
  plan->active = WICK_NEW(arena, int32_t, (size_t)program->step_count);
  plan->reads = WICK_NEW(arena, int32_t, 2 * values);
  plan->keeps_input = WICK_NEW(arena, bool, (size_t)program->inputs.count);
  wick_operand *own = WICK_NEW(arena, wick_operand, values);
  wick_tensor *tensors = WICK_NEW(arena, wick_tensor, values);
  if (!plan->operands || !plan->places || !plan->borrowed || !plan->active || !plan->reads ||
      !plan->keeps_input || !own || !tensors)
    return false;
  plan->writers = plan->reads + values;
  for (wick_id id = 0; id < program->operand_count; id++) {
    plan->operands[id] = &program->operands[id];
    if (id >= program->value_count) continue;
    own[id] = program->operands[id];
    plan->operands[id] = &own[id];
    if (own[id].kind != WICK_TENSOR) continue;
    tensors[id] = *own[id].tensor;
    own[id].tensor = &tensors[id];
  }
  return wick_allocations_init(&plan->allocations, arena,
                               program->value_count + program->step_count, program->step_count + 2);
}

// NULL if the memory is a constant's.
static wick_need *need_of(const wick_plan *plan, wick_id id) {
  wick_id owner = wick_plan_place(plan, id).owner;
  return owner < plan->program->value_count ? &plan->allocations.needs[owner] : NULL;
}

static void keep_until(wick_plan *plan, wick_id id, int32_t time) {
  const wick_operand *operand = plan->operands[id];
  wick_need *need = need_of(plan, id);
  if (need) {
    need->last = time;
    plan->reads[plan->places[id].owner]++;
  }
  for (int i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++)
    keep_until(plan, operand->items.at[i], time);
}

static void give_own_memory(wick_plan *plan, wick_id id, int32_t time) {
  const wick_tensor *tensor = wick_operand_tensor(plan->operands[id]);
  plan->places[id] = (wick_place){id, 0};
  plan->reads[id] = 0;
  plan->writers[id] = time - 1;
  plan->allocations.needs[id] = (wick_need){tensor ? wick_tensor_bytes(tensor) : 0, time, time};
}

static int64_t scratch_size(const wick_plan *plan, const wick_call *call) {
  plan->cpu->sizes_may_shrink = plan->at_bounds && plan->program->is_dynamic;
  int64_t bytes = wick_call_scratch_size(call);
  plan->cpu->sizes_may_shrink = false;
  return bytes;
}

static wick_status shape_step(wick_plan *plan, int32_t index, wick_error *error) {
  const wick_step *step = &plan->program->steps[index];
  wick_call call = {step, plan->operands, plan->cpu, NULL, error};
  wick_need *scratch = &plan->allocations.needs[plan->program->value_count + index];
  int32_t time = index + 1;
  int64_t offset = 0;
  *scratch = (wick_need){0, time, time};
  bool is_guessed = wick_plan_guesses(plan, step);
  if (is_guessed) {
    wick_shape_at_bounds(plan->program, &call);
  } else {
    WICK_TRY(wick_shape_step(plan->program, &call, plan->spare));
  }
  if (!is_guessed && wick_call_bind_view(&call, &offset)) {
    WICK_TRY(wick_call_admit_view(&call, plan->spare->arena.memory));
    wick_place source = wick_plan_place(plan, step->args.at[0]);
    plan->places[step->outs.at[0]] = (wick_place){source.owner, source.offset + offset};
    plan->allocations.needs[step->outs.at[0]].bytes = 0;
    plan->writers[step->outs.at[0]] = -1;
    return WICK_OK;
  }
  for (int i = 0; i < step->outs.count; i++) give_own_memory(plan, step->outs.at[i], time);
  if (!wick_call_has_work(&call)) return WICK_OK;
  for (int i = 0; i < step->args.count; i++) {
    if (!wick_arg_is_in(step->op->shape_only, i)) keep_until(plan, step->args.at[i], time);
  }
  scratch->bytes = is_guessed ? wick_scratch_at_bounds(&call) : scratch_size(plan, &call);
  plan->active[plan->active_count++] = index;
  return WICK_OK;
}

wick_status wick_plan_shape(wick_plan *plan, wick_error *error) {
  const wick_program *program = plan->program;
  plan->times_planned++;
  plan->active_count = 0;
  plan->workspace = NULL;
  for (int i = 0; i < program->inputs.count; i++) give_own_memory(plan, program->inputs.at[i], 0);
  for (int32_t i = 0; i < program->step_count; i++) WICK_TRY(shape_step(plan, i, error));
  for (int i = 0; i < program->outputs.count; i++)
    keep_until(plan, program->outputs.at[i], program->step_count + 1);
  for (int i = 0; i < program->inputs.count; i++) {
    const wick_input_role *role = &program->roles[i];
    wick_need *need = &plan->allocations.needs[program->inputs.at[i]];
    plan->keeps_input[i] =
        need->last > program->step_count && (!role->is_borrowed || role->expires);
    if (role->is_borrowed && !plan->keeps_input[i]) need->bytes = 0;
  }
  return WICK_OK;
}

static char *memory_of(const wick_plan *plan, wick_id owner) {
  if (owner >= plan->program->value_count) return plan->operands[owner]->tensor->data;
  if (plan->borrowed[owner]) return plan->borrowed[owner];
  return plan->allocations.needs[owner].bytes
             ? plan->workspace + plan->allocations.allocations[owner].offset
             : plan->workspace;
}

void wick_plan_bind(wick_plan *plan, void *workspace) {
  plan->workspace = workspace;
  for (wick_id id = 0; id < plan->program->value_count; id++) {
    if (plan->operands[id]->kind != WICK_TENSOR) continue;
    char *memory = memory_of(plan, plan->places[id].owner);
    plan->operands[id]->tensor->data =
        plan->places[id].offset ? memory + plan->places[id].offset : memory;
  }
}

wick_call wick_plan_call(const wick_plan *plan, int32_t step, wick_error *error) {
  int32_t allocation = plan->program->value_count + step;
  char *scratch = plan->workspace;  // even for none, since an op may add 0 to it
  if (scratch && plan->allocations.needs[allocation].bytes)
    scratch += plan->allocations.allocations[allocation].offset;
  return (wick_call){&plan->program->steps[step], plan->operands, plan->cpu, scratch, error};
}

wick_status wick_plan_run(const wick_plan *plan, const wick_step_hook *hook, wick_error *error) {
  if (hook && hook->begin_block) WICK_TRY(hook->begin_block(hook->context, plan, error));
  for (int32_t i = 0; i < plan->active_count; i++) {
    if (plan->skipped && plan->skipped[plan->active[i]]) continue;
    wick_call call = wick_plan_call(plan, plan->active[i], error);
    WICK_TRY(hook ? hook->run_step(hook->context, plan, plan->active[i], &call)
                  : wick_call_run(&call));
  }
  return WICK_OK;
}
