// Opening and closing sessions, their workspace and their state.
#include "runtime/session.h"

#include <stdio.h>
#include <string.h>

#include "base/table.h"
#include "runtime/options.h"
#include "runtime/sharing.h"

// Where memory can grow, what is dynamic takes only what the shapes in use need.
static bool reserves_bounds(const wick_session *session) {
  return session->arena->memory->low || session->arena->memory->measuring;
}

wick_status wick_session_plan(wick_session *session, wick_session_block *block, wick_error *error) {
  wick_allocations *allocations = &block->plan.allocations;
  if (!block->is_planned) {
    WICK_TRY(wick_plan_shape(&block->plan, error));
    if (block->hoisting) wick_hoisting_pin(block->hoisting, &block->plan);
    wick_plan_share_memory(&block->plan);
    if (block->hoisting)
      WICK_TRY(wick_hoisting_place(block->hoisting, &block->plan, session->arena, error));
    if (!reserves_bounds(session) && allocations->total_bytes >= WICK_RELEASED_BYTES &&
        wick_allocations_are_loose(allocations))
      wick_allocations_forget(allocations);
    wick_allocations_place(allocations);
  }
  wick_status status = wick_region_grow(&session->workspace, allocations->total_bytes, 0, error);
  block->is_planned = status == WICK_OK;
  if (status != WICK_OK)
    wick_allocations_forget(allocations);  // or smaller shapes would need as much
  return status;
}

bool wick_session_init_block(wick_session *session, const wick_program *program, int32_t index,
                             wick_arena *arena, wick_session_block *block) {
  if (!wick_plan_init(&block->plan, program, &session->cpu, arena)) return false;
  block->plan.block = index;
  block->plan.spare = &session->workspace;
  return true;
}

static bool init_method(wick_session *session, const wick_compiled_method *compiled,
                        wick_session_method *method) {
  wick_arena *arena = session->arena;
  size_t inputs = compiled->info.input_count, outputs = compiled->info.output_count;
  *method =
      (wick_session_method){compiled,
                            WICK_NEW(arena, wick_session_block, (size_t)compiled->block_count),
                            WICK_NEW(arena, wick_held, (size_t)compiled->variable_count),
                            WICK_NEW(arena, wick_held, inputs),
                            WICK_NEW(arena, wick_tensor, outputs),
                            WICK_NEW(arena, wick_tensor, outputs),
                            WICK_NEW(arena, wick_value, outputs),
                            NULL};
  bool has_room = method->blocks && method->variables && method->inputs && method->buffers &&
                  method->results && method->outputs;
  for (int32_t i = 0; has_room && i < compiled->variable_count; i++) {
    const wick_variable *variable = &compiled->variables[i];
    bool reserves =
        compiled->holds_inputs && (reserves_bounds(session) || !variable->port.is_dynamic);
    has_room = wick_held_init(&method->variables[i], variable, session->state, reserves, arena);
    wick_region_join(&method->variables[i].memory, &session->workspace);
  }
  for (int32_t i = 0; has_room && i < compiled->block_count; i++) {
    has_room = wick_session_init_block(session, &compiled->blocks[i].program, i, arena,
                                       &method->blocks[i]);
  }
  return has_room;
}

static wick_status plan_ahead(wick_session *session, wick_session_block *block, wick_error *error) {
  const wick_program *program = block->plan.program;
  if (!reserves_bounds(session) && (program->is_dynamic || program->defers)) return WICK_OK;
  block->plan.at_bounds = true;
  wick_status status = wick_session_plan(session, block, error);
  block->plan.at_bounds = false;
  block->is_planned = !program->defers;
  return status;
}

void wick_session_state_changes(wick_session *session, const wick_session_method *writer) {
  for (size_t m = 0; session->methods && m < session->model->method_count; m++) {
    const wick_session_method *method = &session->methods[m];
    if (!method->holding || method == writer) continue;
    for (int32_t b = 0; b < method->method->block_count; b++) {
      wick_hoisting *hoisting = &method->holding->blocks[b];
      for (int32_t i = 0; i < method->method->blocks[b].links.reads.count; i++)
        hoisting->has_results &= !hoisting->is_settled[i];
    }
  }
}

static bool runs(const wick_session *session, size_t method) {
  return !session->only || session->only == &session->model->methods[method];
}

void wick_session_reset(wick_session *session) {
  if (!session || !session->state) return;
  const wick_model *model = session->model;
  wick_session_state_changes(session, NULL);
  if (session->on_gpu) model->gpu->drop_state(session->on_gpu);
  wick_memory_zero(session->arena->memory, session->state, (size_t)model->state_bytes);
  for (size_t m = 0; m < model->method_count; m++) {
    for (int32_t i = 0; i < model->methods[m].variable_count; i++) {
      const wick_variable *variable = &model->methods[m].variables[i];
      if (!variable->initial || !(runs(session, m) || session->shares_state)) continue;
      memcpy(session->state + variable->state_offset, variable->initial,
             (size_t)wick_tensor_bytes(variable->first.tensor));
    }
  }
}

// What a session of one method has from another. All zeros for a whole session.
typedef struct parentage {
  wick_session *parent;
  const wick_compiled_method *only;
  bool shares_state;
} parentage;

static wick_status take_state(wick_session *session, const parentage *from, wick_error *error) {
  void *state = NULL;
  if (from->shares_state) {
    session->state = from->parent->state;
    session->shares_state = from->parent->shares_state = true;
  } else if (session->model->state_bytes && (!from->only || from->only->has_state)) {
    if (!wick_arena_reserve(session->arena, session->model->state_bytes, &state))
      return wick_memory_failure(session->arena->memory, error);
    session->state = state;
    wick_session_reset(session);
  }
  return WICK_OK;
}

static wick_status open_on_gpu(wick_session *session, const parentage *from, wick_error *error) {
  const wick_model *model = session->model;
  if (!model->gpu || session->arena->memory->measuring) return WICK_OK;
  session->owns_on_gpu = !from->shares_state;
  if (from->shares_state) session->on_gpu = from->parent->on_gpu;
  if (from->shares_state) return WICK_OK;
  return model->gpu->open_session(model->on_gpu, session->state,
                                  session->state ? model->state_bytes : 0, &session->on_gpu, error);
}

static wick_status fill_session(wick_session *session, const wick_options *options,
                                const parentage *from, wick_error *error) {
  const wick_model *model = session->model;
  wick_memory *memory = session->arena->memory;
  if (from->parent) {
    session->cpu.threads = from->parent->cpu.threads;
    session->cpu.threads.pool = NULL;  // which is not its own to close
  } else {
    WICK_TRY(wick_threads_open(&session->cpu.threads, options, session->arena, error));
  }
  session->methods = WICK_NEW(session->arena, wick_session_method, model->method_count);
  if (!session->methods) return wick_memory_failure(memory, error);
  WICK_TRY(take_state(session, from, error));
  WICK_TRY(open_on_gpu(session, from, error));
  for (size_t i = 0; i < model->method_count; i++) {
    if (runs(session, i) && !init_method(session, &model->methods[i], &session->methods[i]))
      return wick_memory_failure(memory, error);
  }
  for (size_t m = 0; m < model->method_count; m++) {
    for (int32_t i = 0; runs(session, m) && i < model->methods[m].block_count; i++)
      WICK_TRY(plan_ahead(session, &session->methods[m].blocks[i], error));
  }
  session->least_workspace = session->workspace.bytes;
  return WICK_OK;
}

static wick_status start(const wick_model *model, const wick_options *options, bool measuring,
                         const parentage *from, wick_session **opened, wick_error *error) {
  wick_arena *arena = NULL;
  WICK_TRY(wick_arena_open(options, &arena, error));
  arena->memory->measuring = measuring;
  wick_session *session = WICK_NEW(arena, wick_session, 1);  // the first block has room for it
  *session = (wick_session){
      .arena = arena,
      .model = model,
      .cpu = {.isa = model->isa, .dot = model->dot, .half_products = model->half_products},
      .only = from->only,
      .workspace = wick_empty_region(arena->memory),
      .other_workspace = wick_empty_region(arena->memory)};
  wick_status status = fill_session(session, options, from, error);
  if (status != WICK_OK) wick_session_close(session);
  *opened = status == WICK_OK ? session : NULL;
  return status;
}

wick_status wick_session_start(const wick_model *model, const wick_options *options, bool measuring,
                               wick_session **opened, wick_error *error) {
  return start(model, options, measuring, &(parentage){0}, opened, error);
}

static wick_status check_and_start(const wick_model *model, const wick_options *options,
                                   const parentage *from, wick_session **session,
                                   wick_error *error) {
  wick_options checked;
  WICK_CHECK(error, session, WICK_BAD_ARGUMENT, "the place for the session is NULL");
  *session = NULL;
  WICK_CHECK(error, model, WICK_BAD_ARGUMENT, "the model is NULL");
  WICK_TRY(wick_options_read(options, &checked, error));
  uintptr_t first = (uintptr_t)checked.buffer, model_first = (uintptr_t)model->buffer;
  bool overlaps = first && model_first && first < model_first + model->arena->memory->buffer_size &&
                  model_first < first + checked.buffer_size;
  WICK_CHECK(error, !overlaps, WICK_BAD_ARGUMENT,
             "the session's buffer overlaps the model's; each needs its own");
  return start(model, &checked, false, from, session, error);
}

wick_status wick_session_open(const wick_model *model, const wick_options *options,
                              wick_session **session, wick_error *error) {
  return check_and_start(model, options, &(parentage){0}, session, error);
}

wick_status wick_session_open_method(wick_session *parent, const char *method, int shares_state,
                                     const wick_options *options, wick_session **session,
                                     wick_error *error) {
  wick_session_method *found = NULL;
  if (session) *session = NULL;
  WICK_TRY(wick_session_find(parent, method, &found, error));
  parentage from = {parent, found->method, shares_state != 0};
  return check_and_start(parent->model, options, &from, session, error);
}

wick_status wick_model_measure(const wick_source *source, const wick_options *options,
                               size_t *model_bytes, size_t *session_bytes, wick_error *error) {
  wick_options checked;
  wick_model *model = NULL;
  wick_session *session = NULL;
  WICK_CHECK(error, model_bytes && session_bytes, WICK_BAD_ARGUMENT, "a place for a size is NULL");
  WICK_TRY(wick_options_read(options, &checked, error));
  WICK_TRY(wick_model_start(source, &checked, true, NULL, &model, error));
  const wick_memory *memory = model->arena->memory;
  if (checked.buffer) {  // the session is planned in what the model leaves of it
    checked.buffer = memory->low;
    checked.buffer_size = (size_t)(memory->high - memory->low);
  }
  wick_status status = wick_session_start(model, &checked, true, &session, error);
  if (status == WICK_OK) {
    *model_bytes = wick_memory_needed(memory);
    *session_bytes = wick_memory_needed(session->arena->memory);
  }
  wick_session_close(session);
  wick_model_close(model);
  return status;
}

// Visits the memory that variables have taken as they grew.
static void visit_variables(wick_session *session, void (*visit)(wick_region *)) {
  for (size_t m = 0; session->methods && m < session->model->method_count; m++) {
    const wick_session_method *method = &session->methods[m];
    for (int32_t i = 0; method->variables && i < method->method->variable_count; i++) {
      if (method->variables[i].memory.arena.blocks) visit(&method->variables[i].memory);
    }
  }
}

wick_status wick_session_keep_outputs(wick_session *session, wick_error *error) {
  wick_region *used = &session->workspace, *other = &session->other_workspace;
  WICK_TRY(wick_region_grow(other, wick_max(session->least_workspace, 0), 0, error));
  // A fixed buffer frees only its newest block, so either must leave its own when it grows.
  wick_memory *memory = session->arena->memory;
  if (memory->low) used->arena = other->arena = wick_temporary_arena(memory);
  wick_region kept = *used;
  *used = *other;
  *other = kept;
  used->next = kept.next;  // the ring names it by its address
  other->next = NULL;
  return WICK_OK;
}

void wick_session_begin_run(wick_session *session) {
  wick_region_begin_run(&session->workspace);
  visit_variables(session, wick_region_begin_run);
}

static void end_variable_run(wick_region *region) { wick_region_end_run(region, -1); }

void wick_session_end_run(wick_session *session) {
  wick_region_end_run(&session->workspace, wick_max(session->least_workspace, 0));
  visit_variables(session, end_variable_run);
}

static void free_holding(const wick_session_method *self) {
  for (size_t i = 0; self->holding && i < self->method->info.input_count; i++)
    wick_region_free(&self->holding->inputs[i].memory);
  for (int32_t b = 0; self->holding && b < self->method->block_count; b++)
    wick_region_free(&self->holding->blocks[b].memory);
}

void wick_session_close(wick_session *session) {
  if (!session) return;
  if (session->on_gpu && session->owns_on_gpu) session->model->gpu->close_session(session->on_gpu);
  wick_threads_close(&session->cpu.threads);
  wick_region_free(&session->other_workspace);
  wick_region_free(&session->workspace);
  visit_variables(session, wick_region_free);
  for (size_t m = 0; session->methods && m < session->model->method_count; m++)
    free_holding(&session->methods[m]);
  wick_arena_free(session->arena);
}

wick_status wick_session_find(wick_session *session, const char *name, wick_session_method **found,
                              wick_error *error) {
  WICK_CHECK(error, session, WICK_BAD_ARGUMENT, "the session is NULL");
  if (!name) name = "forward";
  const wick_model *model = session->model;
  for (size_t i = 0; i < model->method_count; i++) {
    *found = &session->methods[i];
    const wick_method *info = &model->methods[i].info;
    if (strcmp(info->name, name) != 0) continue;
    WICK_CHECK(error, runs(session, i), WICK_BAD_ARGUMENT, "this session runs only %.100s",
               session->only->info.name);
    if (info->refusal && error) *error = *info->refusal;
    return info->refusal ? info->refusal->status : WICK_OK;
  }
  char names[800] = "";
  for (size_t i = 0, length = 0; i < model->method_count && length < sizeof names; i++) {
    length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                               model->methods[i].info.name);
  }
  return WICK_FAIL(error, WICK_BAD_ARGUMENT, "the model has no method \"%.100s\"; it has %s", name,
                   names);
}

void wick_session_seed(wick_session *session, uint64_t seed) {
  if (session) session->cpu.random_state = wick_mix(seed);
}

size_t wick_session_threads(const wick_session *session) {
  return session ? session->cpu.threads.hook.workers : 0;
}

size_t wick_default_threads(void) {
#if WICK_HAS_SYSTEM
  return wick_threads_default_count();
#else
  return 1;
#endif
}
