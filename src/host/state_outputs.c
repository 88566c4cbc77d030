#include "host/state_outputs.h"

#include "runtime/parsed_model.h"
#include "runtime/training/parameters.h"

wick_status wick_host_state_outputs(wick_session *session, const char *method,
                                    wick_attribute_report *report, void *context,
                                    wick_error *error) {
  wick_session_method *self = NULL;
  WICK_TRY(wick_session_find(session, method, &self, error));
  wick_arena arena = wick_temporary_arena(session->arena->memory);
  wick_parsed_method file;
  wick_status status =
      wick_parse_method(session->model, (size_t)(self - session->methods), &arena, &file, error);
  for (size_t i = 0; status == WICK_OK && i < self->method->info.output_count; i++) {
    wick_named_tensor output = {.value = self->method->info.outputs[i]};
    output.value.data = wick_state_output(self, &file.flow, i);
    report(context, &output, output.value.data != NULL);
  }
  wick_arena_free(&arena);
  return status;
}
