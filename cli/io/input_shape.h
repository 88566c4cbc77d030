// The shapes that one of a method's inputs takes.
#ifndef WICK_CLI_INPUT_SHAPE_H
#define WICK_CLI_INPUT_SHAPE_H

#include <stdbool.h>

#include "wick/wick.h"

typedef struct input_shape {
  const wick_model *model;
  wick_options options;  // for a session
  const wick_method *method;
  size_t index;
  const wick_value *wanted;
  bool is_dynamic;
  uint32_t short_axes;  // 0 until `input_shape_shrinks` has found them
} input_shape;

input_shape input_shape_of(const wick_model *model, wick_options options, const wick_method *method,
                           size_t index);

// Of `axes`, a bit for each, those that the method takes below their bounds. That
// does not prove that they were exported as dynamic: some models take any size.
uint32_t input_shape_shrinks(input_shape *self, uint32_t axes);

#endif
