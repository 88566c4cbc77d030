// The median time of each of a method's steps, over several runs.
#ifndef WICK_CLI_STEP_TIMES_H
#define WICK_CLI_STEP_TIMES_H

#include "commands/runner.h"

// A step in a loop counts with all its passes, and has the shapes of the last. The steps, which
// have no data or strides, are one block for the caller to free.
bool time_steps(const runner *model, size_t runs, wick_step_info **steps, size_t *count);

#endif
