// wick_session_hold: keeps a copy of an input, and chooses the steps that then need run only once.
#include "ops/core/copy.h"
#include "runtime/session.h"
#include "runtime/values.h"

static bool start_holding(wick_session *session, wick_session_method *self) {
  const wick_compiled_method *method = self->method;
  wick_arena *arena = session->arena;
  wick_holding *holding = WICK_NEW(arena, wick_holding, 1);
  if (!holding) return false;
  *holding = (wick_holding){WICK_NEW(arena, wick_held, method->info.input_count),
                            WICK_NEW(arena, wick_hoisting, (size_t)method->block_count),
                            WICK_NEW(arena, int32_t, (size_t)method->variable_count)};
  if (!holding->inputs || !holding->blocks || !holding->writers) return false;
  for (size_t i = 0; i < method->info.input_count; i++)
    holding->inputs[i].memory = wick_empty_region(arena->memory);
  for (int32_t b = 0; b < method->block_count; b++) {
    const wick_links *links = &method->blocks[b].links;
    if (!wick_hoisting_init(&holding->blocks[b], &method->blocks[b].program, arena)) return false;
    for (int32_t i = 0; i < links->writes.count; i++) holding->writers[links->writes.at[i]]++;
    if (links->exit == WICK_EXIT_APPEND) holding->writers[links->target] += 2;
  }
  for (int32_t b = 0; b < method->block_count; b++) self->blocks[b].hoisting = &holding->blocks[b];
  self->holding = holding;
  return true;
}

static void choose_steps(wick_session_method *self) {
  const wick_compiled_method *method = self->method;
  const wick_holding *holding = self->holding;
  for (int32_t b = 0; b < method->block_count; b++) {
    const wick_compiled_block *block = &method->blocks[b];
    wick_hoisting *hoisting = &holding->blocks[b];
    for (int32_t i = 0; i < block->links.reads.count; i++) {
      int32_t variable = block->links.reads.at[i], writers = holding->writers[variable];
      bool is_held = wick_held_input(self, (size_t)variable) && writers == 0;
      hoisting->variances[i] = is_held ? WICK_FROM_HELD : WICK_FROM_RUN;
      hoisting->is_settled[i] = block->program.roles[i].is_state && writers == 1;
    }
    wick_hoisting_choose(hoisting, block);
    self->blocks[b].is_planned = false;
  }
}

static wick_status copy_input(wick_session *session, wick_held *held, const wick_variable *variable,
                              const wick_tensor *given, wick_error *error) {
  WICK_TRY(wick_region_fit(&held->memory, wick_tensor_bytes(given),
                           wick_tensor_bytes(variable->first.tensor), session->arena, error));
  wick_operand value = {.kind = WICK_TENSOR, .tensor = (wick_tensor *)given};
  return wick_held_store(held, variable, &value, &session->cpu, error);
}

wick_status wick_session_hold(wick_session *session, const char *method, size_t index,
                              const wick_value *value, wick_error *error) {
  wick_session_method *self = NULL;
  WICK_TRY(wick_session_find(session, method, &self, error));
  const wick_method *info = &self->method->info;
  WICK_CHECK(error, index < info->input_count && info->inputs[index].kind == WICK_KIND_TENSOR,
             WICK_BAD_ARGUMENT, "%.100s has no input %zu that is a tensor", info->name, index);
  const wick_variable *variable = &self->method->variables[index];
  wick_tensor given;
  wick_value_role role = {"input", info->name, index, variable->port.is_dynamic};
  if (value) WICK_TRY(wick_value_check(value, &info->inputs[index], role, &given, error));
  if (!value && !self->holding) return WICK_OK;
  if (!self->holding && !start_holding(session, self))
    return wick_memory_failure(session->arena->memory, error);

  wick_held *held = &self->holding->inputs[index];
  wick_status status = value ? copy_input(session, held, variable, &given, error) : WICK_OK;
  if (!value || status != WICK_OK) {
    held->value.kind = WICK_NONE;
    if (held->memory.arena.blocks) wick_region_free(&held->memory);
  }
  choose_steps(self);
  return status;
}
