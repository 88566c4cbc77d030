// What `wick embed` shares with `wick ir --target`.
#ifndef WICK_CLI_EMBED_H
#define WICK_CLI_EMBED_H

#include "arguments.h"

// Compiles for --target, and writes no file.
wick_status embed_compile(const arguments *given, const char *name, wick_embedded *result,
                          wick_error *error);

#endif
