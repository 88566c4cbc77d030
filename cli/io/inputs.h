// The inputs of one method: from the command line, or made up.
#ifndef WICK_CLI_INPUTS_H
#define WICK_CLI_INPUTS_H

#include "arguments.h"

typedef struct inputs {
  size_t count;
  wick_value *values;
  array *arrays;  // what the tensors among `values` point into
  letterbox *letterboxes;
  bool has_image;
} inputs;

inputs inputs_allocate(size_t count);

// Reads one from a file's path or a scalar's text. Whether it fits is for the core to say.
bool inputs_read_one(inputs *self, const char *text, input_shape *input, const arguments *given);

void inputs_warn_of_unused_flags(const inputs *self, const arguments *given);

// Inputs of the exported shapes and layouts. They are ones, which serve as masks, indices and
// divisors; with `has_noise`, floats get the same noise every time instead.
inputs inputs_make_up(const wick_method *method, bool has_noise);

void inputs_free(inputs *self);

#endif
