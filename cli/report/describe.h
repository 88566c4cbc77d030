// Values and sizes as short text.
#ifndef WICK_CLI_DESCRIBE_H
#define WICK_CLI_DESCRIBE_H

#include "wick/wick.h"

typedef struct description {
  char text[512];
} description;

description describe_shape(size_t rank, const int64_t *sizes);

// A tensor's dtype and shape, as in "float32 [1, 10]", or a scalar's kind and value.
description describe_value(const wick_value *value);

// As in "wick::conv (instruction 3: aten::convolution.out, aten::relu.out)".
description describe_step(const wick_step_info *step);

description describe_bytes(uint64_t bytes);

// Adds `separator` and `part` to a line on the heap, and frees `part`.
void extend_line(char **line, const char *separator, char *part);

#endif
