// The files that a command reads, which it must neither replace nor remove.
#ifndef WICK_CLI_PROTECTED_FILES_H
#define WICK_CLI_PROTECTED_FILES_H

#include <sys/stat.h>

#include "arguments.h"

// Notes a file that no operand names as such: one in a folder, or the FILE of FILE:NAME.
void protected_files_add(const char *path);

bool protected_files_include(const struct stat *file, const arguments *given);

#endif
