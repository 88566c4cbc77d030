// The flags that name the compiler's passes.
#ifndef WICK_CLI_PASSES_H
#define WICK_CLI_PASSES_H

#include "arguments.h"

// Sets `pipeline`, for --target or else for the CPU, if the command or its flags need one.
bool passes_open(arguments *given, unsigned groups);

#endif
