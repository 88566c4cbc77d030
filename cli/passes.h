// The flags that name the compiler's passes.
#ifndef WICK_CLI_PASSES_H
#define WICK_CLI_PASSES_H

#include "arguments.h"

// Sets `pipeline`, for --target or else for the CPU, if the command or its flags need one.
bool passes_open(arguments *given, unsigned groups);

// Finds a pass by its name, which is the value of `flag`.
bool passes_find(const wick_pipeline *pipeline, const char *flag, const char *name, size_t *index);

#endif
