// wick_session_run: checks the caller's inputs and buffers, runs the method, and gives its outputs.
#include "ops/core/copy.h"
#include "runtime/execute.h"
#include "runtime/values.h"

static bool lies_in(const wick_tensor *given, const wick_region *region) {
  return wick_lies_in(given, region->data, region->bytes);
}

static wick_status check_not_own(const wick_session *session, const wick_tensor *given,
                                 wick_value_role role, wick_error *error) {
  WICK_CHECK(
      error, !lies_in(given, &session->workspace), WICK_BAD_ARGUMENT,
      "%s %zu lies in this session's own outputs, which a run overwrites; use memory of your own",
      role.role, role.index);
  return WICK_OK;
}

// A run may not write over its inputs.
static wick_status protect_inputs(wick_session *session, const wick_session_method *self,
                                  wick_error *error) {
  const wick_method *info = &self->method->info;
  bool has_outputs = false, has_earlier_outputs = false;
  for (size_t i = 0; i < info->input_count; i++) {
    const wick_tensor *given = wick_operand_tensor(&self->inputs[i].value);
    if (!given) continue;
    has_outputs |= lies_in(given, &session->workspace);
    has_earlier_outputs |= lies_in(given, &session->other_workspace);
    WICK_CHECK(error, !has_outputs || !has_earlier_outputs, WICK_BAD_ARGUMENT,
               "the inputs are outputs of two of this session's runs; copy or hold the earlier");
    WICK_CHECK(
        error,
        !self->method->has_state ||
            !wick_lies_in(given, session->state, session->model->state_bytes),
        WICK_BAD_ARGUMENT,
        "input %zu lies in this session's state, which %.100s changes; use memory of your own", i,
        info->name);
  }
  return has_outputs ? wick_session_keep_outputs(session, error) : WICK_OK;
}

wick_status wick_method_check_input(const wick_method *info, size_t index, const wick_value *value,
                                    wick_error *error) {
  WICK_CHECK(error, info && value, WICK_BAD_ARGUMENT, "the method or the value is NULL");
  if (info->refusal && error) *error = *info->refusal;
  if (info->refusal) return info->refusal->status;
  WICK_CHECK(error, index < info->input_count, WICK_BAD_ARGUMENT, "%.100s has no input %zu",
             info->name, index);
  const wick_compiled_method *method = (const wick_compiled_method *)info;  // its first field
  wick_value_role role = {"input", info->name, index, method->variables[index].port.is_dynamic};
  wick_tensor tensor;
  return wick_value_check(value, &info->inputs[index], role, &tensor, error);
}

static wick_status read_inputs(wick_session_method *self, const wick_value *inputs, size_t count,
                               wick_error *error) {
  const wick_method *info = &self->method->info;
  WICK_CHECK(error, count == info->input_count && (inputs || count == 0), WICK_BAD_ARGUMENT,
             "%.100s needs %zu input%s, but got %zu", info->name, info->input_count,
             info->input_count == 1 ? "" : "s", inputs ? count : 0);
  for (size_t i = 0; i < count; i++) {
    const wick_variable *variable = &self->method->variables[i];
    wick_value_role role = {"input", info->name, i, variable->port.is_dynamic};
    wick_held *held = &self->inputs[i];
    if (wick_held_input(self, i)) {
      WICK_CHECK(error, inputs[i].kind == WICK_KIND_NONE, WICK_BAD_ARGUMENT,
                 "input %zu of %.100s is held; give None in its place, or release it", i,
                 info->name);
      held->value = self->holding->inputs[i].value;
      continue;
    }
    WICK_TRY(wick_value_check(&inputs[i], &info->inputs[i], role, &held->tensor, error));
    held->value = variable->first;
    if (inputs[i].kind == WICK_KIND_TENSOR) {
      held->value.tensor = &held->tensor;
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
  wick_session_method *self = NULL;
  WICK_CHECK(error, session, WICK_BAD_ARGUMENT, "the session is NULL");
  session->last_run = NULL;
  WICK_TRY(wick_session_find(session, method, &self, error));
  const wick_method *info = &self->method->info;
  WICK_CHECK(error, buffers || buffer_count == 0, WICK_BAD_ARGUMENT,
             "buffers is NULL, but buffer_count is not 0");
  WICK_CHECK(error, buffer_count <= info->output_count, WICK_BAD_ARGUMENT,
             "%zu output buffers do not fit the %zu outputs of %.100s", buffer_count,
             info->output_count, info->name);
  WICK_TRY(read_inputs(self, inputs, input_count, error));
  WICK_TRY(protect_inputs(session, self, error));

  if (self->method->has_state) wick_session_state_changes(session, self);
  if (session->shares_state) wick_session_state_changes(session, NULL);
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

int wick_session_output_is_writable(const wick_session *session, size_t index) {
  const wick_value *output = wick_session_output(session, index);
  return output && output->kind == WICK_KIND_TENSOR &&
         lies_in(&session->last_run->results[index], &session->workspace);
}
