#include "io/input_shape.h"

#include <stdlib.h>

#include "allocate.h"
#include "devtools/watch.h"
#include "host/queries.h"
#include "io/tensors/array.h"

input_shape input_shape_of(const wick_model *model, wick_options options, const wick_method *method,
                           size_t index) {
  input_shape self = {
      .model = model, .options = options, .index = index, .wanted = &method->inputs[index]};
  while (wick_model_method(model, self.method) != method) self.method++;
  self.is_dynamic = wick_host_input_is_dynamic(model, self.method, index);
  return self;
}

// A model may take only multiples of its stride, so several lengths are tried.
typedef enum shortening { BY_HALF, BY_ONE, BY_POWER_OF_TWO, SHORTENING_COUNT } shortening;

static int64_t shorten(int64_t bound, shortening way) {
  int64_t length = way == BY_HALF ? bound / 2 : way == BY_ONE ? bound - 1 : bound & (bound - 1);
  return length > 0 ? length : (bound + 1) / 2;
}

// Another input with the same bound in the same place, such as a mask, is taken to share the size.
static void resize_like(const wick_value *wanted, uint32_t axes, shortening way, array *other) {
  for (size_t back = 1; back <= wanted->rank && back <= other->rank; back++) {
    int64_t *size = &other->sizes[other->rank - back];
    size_t axis = wanted->rank - back;
    if (axes >> axis & 1 && *size == wanted->sizes[axis]) *size = shorten(*size, way);
  }
}

static bool takes(const input_shape *self, wick_session *session, uint32_t axes, shortening way,
                  bool has_batch) {
  const wick_method *method = wick_model_method(self->model, self->method);
  wick_value *values = allocate_zeroed(method->input_count, sizeof *values);
  array *tensors = allocate_zeroed(method->input_count, sizeof *tensors);
  bool has_memory = true;
  for (size_t i = 0; i < method->input_count; i++) {
    values[i] = method->inputs[i];
    if (values[i].kind != WICK_KIND_TENSOR) continue;
    array *tensor = &tensors[i];
    tensor->rank = values[i].rank;
    for (size_t d = 0; d < tensor->rank; d++) tensor->sizes[d] = values[i].sizes[d];
    if (wick_host_input_is_dynamic(self->model, self->method, i)) {
      if (has_batch && tensor->sizes[0] == self->wanted->sizes[0]) tensor->sizes[0] = 1;
      resize_like(self->wanted, axes, way, tensor);
    }
    tensor->data = calloc(array_count(tensor) + 1, wick_dtype_size(values[i].dtype));
    has_memory &= tensor->data != NULL;
    values[i].sizes = tensor->sizes, values[i].strides = NULL, values[i].data = tensor->data;
  }
  wick_status status = has_memory
                           ? wick_tools_plan(session, method->name, values, method->input_count)
                           : WICK_OUT_OF_MEMORY;
  for (size_t i = 0; i < method->input_count; i++) free(tensors[i].data);
  free(tensors);
  free(values);
  return status == WICK_OK || status == WICK_OUT_OF_MEMORY;  // a bound may be far above any use
}

static bool takes_shorter(const input_shape *self, wick_session *session, uint32_t axes,
                          bool has_batch) {
  for (shortening way = BY_HALF; way < SHORTENING_COUNT; way++) {
    if (takes(self, session, axes, way, has_batch)) return true;
  }
  return false;
}

uint32_t input_shape_shrinks(input_shape *self, uint32_t axes, bool has_batch) {
  if (!self->is_dynamic) return 0;
  if (self->tried_axes == axes) return self->short_axes;
  wick_session *session = NULL;  // of its own, so that the real one takes only the memory it needs
  if (wick_session_open(self->model, &self->options, &session, NULL) != WICK_OK) return axes;
  uint32_t found = 0;
  for (uint32_t axis = 1; axis <= axes; axis <<= 1) {
    if (axes & axis && takes_shorter(self, session, axis, has_batch)) found |= axis;
  }
  // As for a picture that must be square.
  if (!found && axes & (axes - 1) && takes_shorter(self, session, axes, has_batch)) found = axes;
  wick_session_close(session);
  self->tried_axes = axes;
  return self->short_axes = found;
}
