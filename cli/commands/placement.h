// For `wick inspect`: which steps run on the GPU, as one run of each method on made-up inputs
// shows.
#ifndef WICK_CLI_PLACEMENT_H
#define WICK_CLI_PLACEMENT_H

#include "commands/runner.h"

typedef struct placed_method {
  const char *name;
  wick_step_info *steps;
  size_t step_count;
  wick_error failure;  // of the run, which then shows only the steps before that
} placed_method;

// Zeros are an empty one.
typedef struct placement {
  runner model;
  placed_method *methods;
  size_t method_count;
} placement;

// Free it after a failure too.
bool placement_find(const arguments *given, placement *self);
void placement_free(placement *self);

void placement_print(const placement *self, const char *device);
json_t *placement_as_json(const placement *self);

#endif
