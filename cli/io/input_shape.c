#include "io/input_shape.h"

#include <stdlib.h>

#include "allocate.h"

input_shape input_shape_of(const wick_model *model, wick_options options, const wick_method *method,
                           size_t index) {
  return (input_shape){.model = model,
                       .options = options,
                       .method = method,
                       .index = index,
                       .wanted = &method->inputs[index],
                       .is_dynamic = method->dynamic_inputs[index]};
}

uint32_t input_shape_shrinks(input_shape *self, uint32_t axes) {
  if (!self->is_dynamic || self->short_axes) return self->short_axes & axes;
  uint32_t *found = allocate_zeroed(self->method->input_count, sizeof *found);
  wick_session *session = NULL;
  bool is_known =
      wick_session_open(self->model, &self->options, &session, NULL) == WICK_OK &&
      wick_session_dynamic_sizes(session, self->method->name, found, NULL, NULL) == WICK_OK;
  self->short_axes = is_known ? found[self->index] : UINT32_MAX;
  wick_session_close(session);
  free(found);
  return self->short_axes & axes;
}
