// Outputs as executor_runner prints them, with a tensor's elements in the order of its memory.
#ifndef WICK_CLI_EXECUTOR_RUNNER_PRINT_H
#define WICK_CLI_EXECUTOR_RUNNER_PRINT_H

#include "io/tensors/array.h"

// A dense tensor as the vector of its elements. It lives as long as `count` does.
wick_value in_memory_order(const wick_value *tensor, int64_t *count);

void print_summary(size_t index, const wick_value *output);
void print_all(size_t index, const wick_value *output);

#endif
