// Reading and writing a session's mutable buffers by name.
#include <string.h>

#include "ops/core/copy.h"
#include "runtime/session.h"
#include "runtime/values.h"

static wick_status find_state(wick_session *session, const char *method, const char *name,
                              wick_tensor **state, wick_error *error) {
  wick_session_method *self = NULL;
  WICK_TRY(wick_session_find(session, method, &self, error));
  WICK_CHECK(error, name, WICK_BAD_ARGUMENT, "the buffer's name is NULL");
  for (int32_t i = 0; i < self->method->variable_count; i++) {
    const char *own = self->method->variables[i].name;
    *state = &self->variables[i].tensor;
    if (own && strcmp(own, name) == 0)
      return wick_session_claim(session, (*state)->data, wick_tensor_bytes(*state), error);
  }
  return WICK_FAIL(error, WICK_BAD_ARGUMENT,
                   "%.100s keeps no buffer named \"%.200s\" from run to run; buffers are named if "
                   "exported with emit_mutable_buffer_names=True",
                   self->method->info.name, name);
}

static wick_value value_of(wick_tensor *tensor) {
  return wick_value_of(&(wick_operand){.kind = WICK_TENSOR, .tensor = tensor});
}

wick_status wick_session_state(wick_session *session, const char *method, const char *name,
                               wick_value *state, wick_error *error) {
  wick_tensor *found = NULL;
  WICK_CHECK(error, state, WICK_BAD_ARGUMENT, "the place for the buffer is NULL");
  WICK_TRY(find_state(session, method, name, &found, error));
  *state = value_of(found);
  return WICK_OK;
}

wick_status wick_session_set_state(wick_session *session, const char *method, const char *name,
                                   const wick_value *value, wick_error *error) {
  wick_tensor *found = NULL, given;
  WICK_CHECK(error, value, WICK_BAD_ARGUMENT, "the value is NULL");
  WICK_TRY(find_state(session, method, name, &found, error));
  wick_value wanted = value_of(found);
  WICK_TRY(
      wick_value_check(value, &wanted, (wick_value_role){"value", name, 0, false}, &given, error));
  if (given.data == found->data && wick_same_layout(&given, found)) return WICK_OK;
  WICK_CHECK(error, !wick_lies_in(&given, found->data, wick_tensor_bytes(found)), WICK_BAD_ARGUMENT,
             "the value lies in \"%.200s\" itself; use memory of your own", name);
  wick_session_state_changes(session, NULL);
  wick_copy(&session->cpu, found, &given);
  return WICK_OK;
}

int wick_model_has_state(const wick_model *model) { return model && model->state_bytes > 0; }
