#include "host/attributes.h"

#include <string.h>

#include "host/parsed_model.h"
#include "import/executorch/values.h"
#include "ops/core/value.h"
#include "runtime/options.h"
#include "runtime/session.h"

static bool has_name(const wick_pte_value *value, const char *name) {
  return value->kind == WICK_PTE_TENSOR && value->tensor->name &&
         strcmp(value->tensor->name, name) == 0;
}

wick_status wick_host_load_with_attributes(const wick_source *source, const wick_options *options,
                                           wick_model **model, wick_error *error) {
  wick_options checked;
  WICK_TRY(wick_options_read(options, &checked, error));
  checked.flags |= WICK_KEEP_NAMED;
  return wick_model_start(source, &checked, false, NULL, model, error);
}

// The variable of the state that a value lies in, or NULL.
static const wick_variable *state_of(const wick_compiled_method *method, const wick_flow *flow,
                                     int32_t value) {
  int32_t base = flow->values[value].base;
  bool is_state = base >= 0 && flow->values[base].is_state && flow->values[base].variable >= 0;
  return is_state ? &method->variables[flow->values[base].variable] : NULL;
}

static bool is_reshape(const wick_tensor *view, const wick_tensor *whole) {
  if (view->dtype != whole->dtype || wick_numel(view) != wick_numel(whole)) return false;
  return wick_same_shape(view, whole)
             ? wick_same_layout(view, whole)
             : wick_tensor_is_contiguous(view) && wick_tensor_is_contiguous(whole);
}

wick_status wick_host_state_outputs(const wick_session *session, size_t method,
                                    wick_attribute_report *report, void *context,
                                    wick_error *error) {
  wick_arena arena = wick_temporary_arena(session->arena->memory);
  wick_parsed_method file;
  wick_status status = wick_parse_method(session->model, method, &arena, &file, error);
  for (size_t i = 0; status == WICK_OK && i < file.flow.method->outputs.count; i++) {
    int32_t index = file.flow.method->outputs.at[i];
    const wick_variable *variable = state_of(&session->model->methods[method], &file.flow, index);
    const wick_pte_tensor *declared = wick_flow_tensor(&file.flow, index);
    bool is_state = variable && declared && is_reshape(&declared->tensor, variable->first.tensor);
    wick_value value = {.kind = WICK_KIND_NONE};
    wick_tensor tensor;
    if (is_state) {
      tensor = declared->tensor;
      tensor.data = session->state + variable->state_offset;
      value = wick_value_of(&(wick_operand){.kind = WICK_TENSOR, .tensor = &tensor});
    }
    report(context, &value, is_state);
  }
  wick_arena_free(&arena);
  return status;
}

// The files are read again, since a model keeps no names.
static wick_status find_attribute(const wick_session *session, size_t method, const char *name,
                                  wick_arena *arena, wick_tensor *tensor, bool *is_state,
                                  wick_error *error) {
  const wick_model *model = session->model;
  wick_parsed_method file;
  WICK_TRY(wick_parse_method(model, method, arena, &file, error));
  const wick_pte_method *declared = file.flow.method;
  const wick_pte_value *value = declared->values, *end = value + declared->value_count;
  while (value < end && !has_name(value, name)) value++;
  WICK_CHECK(error, value < end, WICK_BAD_ARGUMENT,
             "%.100s has no tensor named \"%.200s\"; buffers are named if exported with "
             "emit_mutable_buffer_names=True",
             declared->name, name);
  *tensor = value->tensor->tensor;
  const wick_variable *variable =
      state_of(&model->methods[method], &file.flow, (int32_t)(value - declared->values));
  *is_state = variable != NULL;
  if (variable) {
    *tensor = *variable->first.tensor;
    tensor->data = session->state + variable->state_offset;
    return WICK_OK;
  }
  const void *stored = NULL;
  WICK_CHECK(error, model->keeps_named, WICK_UNSUPPORTED, "the model keeps no constants by name");
  for (size_t i = 1; i < model->file_count; i++)
    WICK_TRY(wick_ptd_read(model->files[i].bytes, arena, &file.import.external, error));
  WICK_TRY(wick_import_initial(&file.import, value->tensor, &stored, error));
  WICK_CHECK(error, stored || wick_numel(tensor) == 0, WICK_UNSUPPORTED,
             "\"%.200s\" is not kept, since no run of %.100s reads what another has left in it",
             name, declared->name);
  tensor->data = (void *)stored;
  return WICK_OK;
}

wick_status wick_host_attribute(const wick_session *session, size_t method, const char *name,
                                wick_attribute_report *report, void *context, wick_error *error) {
  wick_arena arena = wick_temporary_arena(session->arena->memory);
  wick_tensor tensor;
  bool is_state = false;
  wick_status status = find_attribute(session, method, name, &arena, &tensor, &is_state, error);
  wick_arena_free(&arena);
  WICK_TRY(status);
  wick_value value = wick_value_of(&(wick_operand){.kind = WICK_TENSOR, .tensor = &tensor});
  report(context, &value, is_state);
  return WICK_OK;
}
