// A method's named weights and buffers. The files are read again, since a model keeps few names.
#include <string.h>

#include "import/executorch/values.h"
#include "ops/core/value.h"
#include "runtime/options.h"
#include "runtime/parsed_model.h"
#include "runtime/training/parameters.h"
#include "runtime/training/tensor_set.h"

wick_status wick_model_load_with_attributes(const wick_source *source, const wick_options *options,
                                            wick_model **model, wick_error *error) {
  wick_options checked;
  WICK_CHECK(error, model, WICK_BAD_ARGUMENT, "the place for the model is NULL");
  *model = NULL;
  WICK_TRY(wick_options_read(options, &checked, error));
  WICK_TRY(wick_require_cpu(checked.gpu, error));
  checked.flags |= WICK_KEEP_NAMED;
  return wick_model_start(source, &checked, false, NULL, model, error);
}

static wick_status report_attributes(const wick_session *session, const wick_session_method *self,
                                     const char *name, wick_attribute_report *report, void *context,
                                     wick_arena *arena, wick_error *error) {
  const wick_model *model = session->model;
  wick_parsed_method file;
  WICK_TRY(wick_parse_method(model, (size_t)(self - session->methods), arena, &file, error));
  for (size_t i = 1; i < model->file_count; i++)
    WICK_TRY(wick_ptd_read(model->files[i].bytes, arena, &file.import.external, error));
  const wick_pte_method *method = file.flow.method;
  // A static view comes after its tensor, and has the same name.
  wick_tensor_set seen = {.names = WICK_NEW(arena, char *, method->value_count)};
  if (!seen.names || !wick_table_init(&seen.by_name, arena, method->value_count))
    return wick_memory_failure(arena->memory, error);
  for (int32_t i = 0; i < (int32_t)method->value_count; i++) {
    const wick_pte_tensor *declared = wick_flow_tensor(&file.flow, i);
    uint64_t key = 0;
    if (!declared || !declared->name || (name && strcmp(declared->name, name) != 0) ||
        wick_tensor_set_find(&seen, declared->name, &key) >= 0)
      continue;
    seen.names[i] = (char *)declared->name;
    wick_table_set(&seen.by_name, key, i);
    const wick_tensor *state = wick_state_of(self, &file.flow, i);
    wick_tensor tensor = *(state ? state : &declared->tensor);
    if (!state) {
      const void *stored = NULL;
      WICK_TRY(wick_import_initial(&file.import, declared, &stored, error));
      WICK_CHECK(error, !stored || model->keeps_named, WICK_UNSUPPORTED,
                 "the model was not loaded for training or with attributes, so keeps no constants");
      tensor.data = (void *)stored;
    }
    if (!tensor.data && wick_numel(&tensor) > 0) {
      WICK_CHECK(error, !name, WICK_UNSUPPORTED,
                 "\"%.200s\" is not kept, since no run of %.100s reads what another has left in it",
                 name, method->name);
      continue;
    }
    wick_value value = wick_value_of(&(wick_operand){.kind = WICK_TENSOR, .tensor = &tensor});
    report(context, &(wick_named_tensor){declared->name, value}, state != NULL);
    if (name) return WICK_OK;
  }
  WICK_CHECK(error, !name, WICK_BAD_ARGUMENT,
             "%.100s has no tensor named \"%.200s\"; buffers are named if exported with "
             "emit_mutable_buffer_names=True",
             method->name, name);
  return WICK_OK;
}

wick_status wick_session_attributes(wick_session *session, const char *method, const char *name,
                                    wick_attribute_report *report, void *context,
                                    wick_error *error) {
  wick_session_method *self = NULL;
  WICK_TRY(wick_session_find(session, method, &self, error));
  WICK_TRY(wick_require_cpu(session->model->gpu, error));
  WICK_CHECK(error, report, WICK_BAD_ARGUMENT, "the report is NULL");
  wick_arena arena = wick_temporary_arena(session->arena->memory);
  wick_status status = report_attributes(session, self, name, report, context, &arena, error);
  wick_arena_free(&arena);
  return status;
}
