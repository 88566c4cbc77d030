#include "runtime/hoisting.h"

#include <string.h>

#include "ops/ops.h"

bool wick_hoisting_init(wick_hoisting *self, const wick_program *program, wick_arena *arena) {
  *self = (wick_hoisting){.variances = WICK_NEW(arena, uint8_t, (size_t)program->value_count),
                          .is_kept = WICK_NEW(arena, bool, (size_t)program->value_count),
                          .is_hoisted = WICK_NEW(arena, bool, (size_t)program->step_count),
                          .is_settled = WICK_NEW(arena, bool, (size_t)program->inputs.count),
                          .memory = wick_empty_region(arena->memory)};
  return self->variances && self->is_kept && self->is_hoisted && self->is_settled;
}

static int variance_of(const wick_hoisting *self, const wick_program *program, wick_ids ids) {
  int64_t highest = WICK_FROM_CONSTANTS;
  for (const wick_id *id = ids.at; id < ids.at + ids.count; id++) {
    if (*id < program->value_count) highest = wick_max(highest, self->variances[*id]);
    if (program->operands[*id].kind == WICK_LIST)
      highest = wick_max(highest, variance_of(self, program, program->operands[*id].items));
  }
  return (int)highest;
}

static void keep(wick_hoisting *self, const wick_program *program, wick_ids ids) {
  for (const wick_id *id = ids.at; id < ids.at + ids.count; id++) {
    if (*id < program->value_count) self->is_kept[*id] = true;
    if (program->operands[*id].kind == WICK_LIST) keep(self, program, program->operands[*id].items);
  }
}

// To write the same elements into a buffer again changes nothing. So the buffer counts as constant
// for such a step, as a decoder's cache of the encoder's keys does. Gives its input, or -1.
static int32_t rewritten_state(const wick_hoisting *self, const wick_program *program,
                               const wick_step *step) {
  bool replaces = step->op == &wick_op_slice_scatter || step->op == &wick_op_index_put;
  if (step->op == &wick_op_index_put) {
    wick_id accumulates = step->args.at[3];
    replaces = accumulates >= program->value_count && !program->operands[accumulates].integer;
  }
  // A program's inputs are its first values.
  wick_id input = replaces ? step->args.at[0] : program->inputs.count;
  bool is_update = input < program->inputs.count && self->is_settled[input] &&
                   program->outputs.at[program->roles[input].update] == step->outs.at[0];
  return is_update ? input : -1;
}

// A method's outputs must lie in the workspace, so what makes them runs each time.
static void spare_outputs(wick_hoisting *self, const wick_compiled_block *block) {
  const wick_program *program = &block->program;
  bool *is_output = self->is_kept;
  memset(is_output, 0, (size_t)program->value_count * sizeof *is_output);
  if (block->links.exit != WICK_EXIT_RETURN) return;
  int32_t first = block->links.writes.count;
  keep(self, program, (wick_ids){program->outputs.at + first, program->outputs.count - first});
  for (int32_t i = program->step_count - 1; i >= 0; i--) {
    const wick_step *step = &program->steps[i];
    for (int o = 0; o < step->outs.count; o++) {
      if (!is_output[step->outs.at[o]]) continue;
      self->is_hoisted[i] = false;
      if (step->op->view) keep(self, program, (wick_ids){step->args.at, 1});
    }
  }
}

void wick_hoisting_choose(wick_hoisting *self, const wick_compiled_block *block) {
  const wick_program *program = &block->program;
  self->has_results = false;
  for (int32_t i = 0; i < program->step_count; i++) {
    const wick_step *step = &program->steps[i];
    int skipped = rewritten_state(self, program, step) >= 0;
    wick_ids args = {step->args.at + skipped, step->args.count - skipped};
    int variance = step->op->is_random ? WICK_FROM_RUN : variance_of(self, program, args);
    if (skipped && variance == WICK_FROM_CONSTANTS) variance = WICK_FROM_RUN;
    for (int o = 0; o < step->outs.count; o++)
      self->variances[step->outs.at[o]] = (uint8_t)variance;
    // What the compiler has left of constants, such as widened weights, is too large to keep.
    self->is_hoisted[i] = variance == WICK_FROM_HELD;
  }
  spare_outputs(self, block);
  keep(self, program, program->outputs);
  for (int32_t i = 0; i < program->step_count; i++) {
    if (!self->is_hoisted[i]) keep(self, program, program->steps[i].args);
  }
  for (int32_t i = 0; i < program->inputs.count; i++) {
    wick_ids update = {program->outputs.at + program->roles[i].update, self->is_settled[i]};
    self->is_settled[i] = variance_of(self, program, update) == WICK_FROM_HELD;
  }
}

// A need that lasts from time 0 is like an input's, which no step takes over or moves.
void wick_hoisting_pin(const wick_hoisting *self, wick_plan *plan) {
  const wick_program *program = plan->program;
  for (wick_id id = program->inputs.count; id < program->value_count; id++) {
    wick_id owner = plan->places[id].owner;
    plan->borrowed[id] = NULL;
    if (!self->is_kept[id] || owner >= program->value_count || plan->writers[owner] < 0 ||
        !self->is_hoisted[plan->writers[owner]])
      continue;
    plan->allocations.needs[owner].first = 0;
    plan->allocations.needs[owner].last = program->step_count + 1;
  }
}

static int64_t pinned_bytes(const wick_plan *plan, wick_id id) {
  const wick_need *need = &plan->allocations.needs[id];
  return need->first == 0 ? wick_round_up(need->bytes, WICK_ALIGNMENT) : 0;
}

wick_status wick_hoisting_place(wick_hoisting *self, wick_plan *plan, wick_arena *arena,
                                wick_error *error) {
  const wick_program *program = plan->program;
  int64_t bytes = 0, bound = 0;
  uint64_t layout = 0;
  for (wick_id id = program->inputs.count; id < program->value_count; id++) {
    if (!pinned_bytes(plan, id)) continue;
    bytes = wick_size_add(bytes, pinned_bytes(plan, id));
    bound = wick_size_add(bound, wick_tensor_bytes(program->operands[id].tensor) + WICK_ALIGNMENT);
    layout = wick_mix(layout + (uint64_t)id) + (uint64_t)bytes;
  }
  self->has_results &= layout == self->layout;
  self->layout = layout;
  WICK_TRY(wick_region_fit(&self->memory, bytes, bound, arena, error));
  char *next = self->memory.data;
  for (wick_id id = program->inputs.count; id < program->value_count; id++) {
    if (!pinned_bytes(plan, id)) continue;
    plan->borrowed[id] = next;
    next += pinned_bytes(plan, id);
    plan->allocations.needs[id].bytes = 0;
  }
  return WICK_OK;
}
