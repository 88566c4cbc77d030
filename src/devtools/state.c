#include "devtools/state.h"

#include "devtools/positions.h"
#include "devtools/reread.h"
#include "runtime/options.h"
#include "runtime/session.h"

static wick_state_tensor describe(const wick_session *session, const wick_variable *variable,
                                  wick_position_use use) {
  const wick_tensor *tensor = variable->first.tensor;
  size_t bytes = (size_t)wick_tensor_bytes(tensor);
  wick_state_tensor state = {.kind = bytes ? use.kind : WICK_STATE_UNUSED,
                             .data = (uint8_t *)session->state + variable->state_offset,
                             .initial = variable->initial,
                             .stretches = 1,
                             .stretch_bytes = bytes};
  if (state.kind != WICK_STATE_ROWS) return state;
  for (const int *dim = variable->port.order; *dim != use.axis; dim++)
    state.stretches *= (size_t)tensor->sizes[*dim];
  state.stretch_bytes = bytes / state.stretches;
  state.row_bytes = state.stretch_bytes / (size_t)tensor->sizes[use.axis];
  state.row_limit = (size_t)wick_min(use.limit, tensor->sizes[use.axis]);
  state.wraps = use.limit <= tensor->sizes[use.axis];
  return state;
}

// The file is read again, since passes have changed the steps that a model keeps.
static wick_status list_state(wick_session *session, size_t method, wick_arena *scratch,
                              wick_state_list *list, wick_error *error) {
  const wick_model *model = session->model;
  wick_reread file;
  WICK_TRY(wick_reread_method(model, method, scratch, &file, error));
  const wick_position_use *uses = wick_positions_follow(&file.flow, scratch);
  if (!uses) return wick_memory_failure(scratch->memory, error);
  for (int32_t i = 0; i < file.flow.variable_count; i++) {
    const wick_variable *variable = &model->methods[method].variables[i];
    if (!variable->is_state) continue;
    list->tensors[list->count] = describe(session, variable, uses[i]);
    list->tensors[list->count++].value = (uint32_t)file.flow.variable_values[i];
  }
  return WICK_OK;
}

wick_status wick_tools_state(wick_session *session, size_t method, wick_arena *arena,
                             wick_state_list *list, wick_error *error) {
  size_t variables = (size_t)session->model->methods[method].variable_count;
  *list = (wick_state_list){WICK_NEW(arena, wick_state_tensor, variables), 0};
  if (!list->tensors) return wick_memory_failure(arena->memory, error);
  wick_arena scratch = wick_temporary_arena(arena->memory);
  wick_status status = list_state(session, method, &scratch, list, error);
  wick_arena_free(&scratch);
  return status;
}

bool wick_tools_input_is_dynamic(const wick_model *model, size_t method, size_t input) {
  return model->methods[method].variables[input].port.is_dynamic;
}

wick_status wick_tools_check_size(const void *given, size_t known, const char *name,
                                  wick_error *error) {
  return wick_check_size(given, *(const size_t *)given, known, name, error);
}
