// The shapes that one of a method's inputs takes. A .pte file marks a whole tensor as dynamic and
// gives its upper bounds, so which of its axes may be shorter is found by trying them.
#ifndef WICK_CLI_INPUT_SHAPE_H
#define WICK_CLI_INPUT_SHAPE_H

#include <stdbool.h>

#include "wick/wick.h"

typedef struct input_shape {
  const wick_model *model;
  wick_options options;  // for a session
  size_t method, index;
  const wick_value *wanted;
  bool is_dynamic;
  uint32_t tried_axes, short_axes;  // the last question to `input_shape_shrinks`, and its answer
} input_shape;

input_shape input_shape_of(const wick_model *model, wick_options options, const wick_method *method,
                           size_t index);

// Of `axes`, a bit for each, those that the method takes below their bounds in a batch of one. That
// does not prove that they were exported as dynamic: some models take any size.
uint32_t input_shape_shrinks(input_shape *self, uint32_t axes, bool has_batch);

#endif
