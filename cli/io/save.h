#ifndef WICK_CLI_SAVE_H
#define WICK_CLI_SAVE_H

#include "arguments.h"
#include "devtools/etdump.h"
#include "io/tensors/npy.h"

typedef struct file_to_save {
  const char *path;
  const void *bytes;
  size_t size;
  const array *values;  // if set, written as .npy in place of the bytes
  npy_stack *stack;     // if set, the file that was begun by `save_to_stack`
} file_to_save;

// No file is replaced until all have been written whole, and none that the command read is replaced
// at all.
bool save_files(const file_to_save *files, size_t count, const arguments *given);
bool save_tensor(const char *path, const wick_value *tensor, const arguments *given);
bool save_etdump(const char *path, wick_etdump *record, const arguments *given);
bool save_text(const char *path, const char *text, const arguments *given);

// Adds to a file that takes its name only in `save_files`. `stack` starts as zeros.
bool save_to_stack(const char *path, const array *values, npy_stack *stack, const arguments *given);

// Whether `path` is a regular file that is neither among `files`, of the same folder, nor read
// by the command.
bool is_left_over(const char *path, const file_to_save *files, size_t count,
                  const arguments *given);

#endif
