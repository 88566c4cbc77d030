#include "program/contender.h"

#include <stdlib.h>

#include "readers.h"

static wick_status note(contender *self, wick_status status) {
  self->error = fuzz_error;
  fuzz_succeeded(status);
  return status;
}

// Memory starts with other bytes for each, so that a result which depends on it shows.
wick_status contender_open(contender *self, const listing *program, const wick_source *file,
                           bool optimizes) {
  *self = (contender){0};
  fuzz_setup_init(&self->setup, optimizes ? program->workers : 1, optimizes ? 0xFF : 0x01);
  self->setup.options.flags = optimizes ? 0 : WICK_NO_OPTIMIZE;
  WICK_TRY(note(self, wick_model_load(file, &self->setup.options, &self->model, &fuzz_error)));
  WICK_TRY(note(self,
                wick_session_open(self->model, &self->setup.options, &self->session, &fuzz_error)));
  fuzz_guard_attach(&self->guard, self->session);
  return WICK_OK;
}

void contender_close(contender *self) {
  wick_session_close(self->session);
  wick_model_close(self->model);
  fuzz_require_released(&self->setup);
}

size_t contender_input_count(const listing *program) {
  return (size_t)wick_min((int64_t)program->method.inputs.count, MOST_INPUTS);
}

wick_value contender_input(const listing *program, size_t i, size_t turn, noise *shaker,
                           wick_tensor *t) {
  int32_t index = program->method.inputs.at[i];
  wick_value input = program->values[index].now;
  input.integer = listing_resized(program, turn, i, 0, input.integer);
  if (!input.data) return input;
  *t = program->method.values[index].tensor->tensor;
  t->data = input.data = fuzz_copy((wick_bytes){input.data, (size_t)wick_tensor_bytes(t)});
  if (shaker) noise_add(shaker, t, 0);
  for (int d = 0; d < t->rank && program->values[index].is_dynamic; d++)
    t->sizes[d] = listing_resized(program, turn, i, d, t->sizes[d]);
  input.sizes = t->sizes;
  return input;
}

wick_status contender_run(contender *self, const listing *program, size_t turn, noise *shaker) {
  wick_value inputs[MOST_INPUTS] = {0};
  wick_tensor tensors[MOST_INPUTS];
  size_t count = contender_input_count(program);
  for (size_t i = 0; i < count; i++)
    inputs[i] = contender_input(program, i, turn, shaker, &tensors[i]);
  if (self->uses_tools) fuzz_run_with_tools(self->session, inputs, count);
  wick_status status =
      note(self, wick_session_run(self->session, NULL, inputs, count, NULL, 0, &fuzz_error));
  for (size_t i = 0; i < count; i++) free(inputs[i].data);
  for (size_t i = 0; wick_session_output(self->session, i); i++)
    fuzz_touch(wick_session_output(self->session, i));
  return status;
}
