// wick_session_run: checks the caller's inputs and buffers, runs the method, and gives its outputs.
#include <stdio.h>
#include <string.h>

#include "ops/core/copy.h"
#include "runtime/execute.h"
#include "runtime/values.h"

static wick_status find_method(wick_session *session, const char *name, wick_session_method **found,
                               wick_error *error) {
  const wick_model *model = session->model;
  for (size_t i = 0; i < model->method_count; i++) {
    *found = &session->methods[i];
    if (strcmp(model->methods[i].info.name, name) == 0) return WICK_OK;
  }
  char names[800] = "";
  for (size_t i = 0, length = 0; i < model->method_count && length < sizeof names; i++) {
    length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                               model->methods[i].info.name);
  }
  return WICK_FAIL(error, WICK_BAD_ARGUMENT, "the model has no method \"%.100s\"; it has %s", name,
                   names);
}

static wick_status check_not_own(const wick_session *session, const wick_tensor *given,
                                 wick_value_role role, wick_error *error) {
  uintptr_t offset = (uintptr_t)given->data - (uintptr_t)session->workspace.data;
  WICK_CHECK(
      error,
      session->workspace.bytes <= 0 || offset >= (uint64_t)session->workspace.bytes ||
          wick_numel(given) == 0,
      WICK_BAD_ARGUMENT,
      "%s %zu lies in this session's own outputs, which a run overwrites; use memory of your own",
      role.role, role.index);
  return WICK_OK;
}

static wick_status read_inputs(wick_session *session, wick_session_method *self,
                               const wick_value *inputs, size_t count, wick_error *error) {
  const wick_method *info = &self->method->info;
  WICK_CHECK(error, count == info->input_count && (inputs || count == 0), WICK_BAD_ARGUMENT,
             "%.100s needs %zu input%s, but got %zu", info->name, info->input_count,
             info->input_count == 1 ? "" : "s", inputs ? count : 0);
  for (size_t i = 0; i < count; i++) {
    const wick_variable *variable = &self->method->variables[i];
    wick_value_role role = {"input", info->name, i, variable->port.is_dynamic};
    wick_held *held = &self->inputs[i];
    WICK_TRY(wick_value_check(&inputs[i], &info->inputs[i], role, &held->tensor, error));
    held->value = variable->first;
    if (inputs[i].kind == WICK_KIND_TENSOR) {
      held->value.tensor = &held->tensor;
      WICK_TRY(check_not_own(session, &held->tensor, role, error));
    } else if (inputs[i].kind !=
               WICK_KIND_STRING) {  // which is the file's, and outlasts the caller's
      held->value = wick_scalar_of(&inputs[i]);
    }
  }
  return WICK_OK;
}

static void publish_outputs(wick_session_method *self) {
  for (size_t i = 0; i < self->method->info.output_count; i++) {
    wick_operand output = *wick_session_result(self, i);
    if (output.kind == WICK_TENSOR) {  // with the usual strides for dimensions of size 1
      self->results[i] = *output.tensor;
      output.tensor = &self->results[i];
      wick_tensor_lay_out(output.tensor, self->method->outputs[i].order);
    }
    self->outputs[i] = wick_value_of(&output);
  }
}

static wick_status fill_buffers(wick_session *session, wick_session_method *self,
                                const wick_value *buffers, size_t count, wick_error *error) {
  const wick_method *info = &self->method->info;
  for (size_t i = 0; i < count; i++) {
    wick_value_role role = {"output buffer", info->name, i, false};
    if (!buffers[i].data) continue;
    WICK_CHECK(error, self->outputs[i].kind == WICK_KIND_TENSOR, WICK_BAD_ARGUMENT,
               "output %zu is no tensor, and takes no buffer", i);
    WICK_TRY(
        wick_value_check_buffer(&buffers[i], &self->outputs[i], role, &self->buffers[i], error));
    WICK_TRY(check_not_own(session, &self->buffers[i], role, error));
  }
  for (size_t i = 0; i < count; i++) {
    if (buffers[i].data) wick_copy(&session->cpu, &self->buffers[i], &self->results[i]);
  }
  return WICK_OK;
}

wick_status wick_session_run(wick_session *session, const char *method, const wick_value *inputs,
                             size_t input_count, const wick_value *buffers, size_t buffer_count,
                             wick_error *error) {
  WICK_CHECK(error, session, WICK_BAD_ARGUMENT, "the session is NULL");
  wick_session_method *self = NULL;
  session->last_run = NULL;
  WICK_TRY(find_method(session, method ? method : "forward", &self, error));
  const wick_method *info = &self->method->info;
  WICK_CHECK(error, buffers || buffer_count == 0, WICK_BAD_ARGUMENT,
             "buffers is NULL, but buffer_count is not 0");
  WICK_CHECK(error, buffer_count <= info->output_count, WICK_BAD_ARGUMENT,
             "%zu output buffers do not fit the %zu outputs of %.100s", buffer_count,
             info->output_count, info->name);
  WICK_TRY(read_inputs(session, self, inputs, input_count, error));

  wick_session_begin_run(session);
  wick_threads_begin(&session->cpu.threads);
  wick_status status = wick_session_execute(session, self, session->hook, error);
  if (status == WICK_OK) {
    publish_outputs(self);
    status = fill_buffers(session, self, buffers, buffer_count, error);
  }
  if (status == WICK_OK) status = wick_session_commit(session, self, error);
  wick_threads_end(&session->cpu.threads);
  wick_session_end_run(session);
  if (status == WICK_OK) session->last_run = self;
  return status;
}

const wick_value *wick_session_output(const wick_session *session, size_t index) {
  const wick_session_method *last = session ? session->last_run : NULL;
  return last && index < last->method->info.output_count ? &last->outputs[index] : NULL;
}
