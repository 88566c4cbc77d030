// Reads a whole file, or a pipe, into memory.
#ifndef WICK_CLI_FILE_H
#define WICK_CLI_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct file_contents {
  const char *path;
  uint8_t *bytes;  // followed by a zero byte; the caller frees it
  size_t size;
} file_contents;

// Refuses an empty file. On failure there is nothing to free.
bool file_read(const char *path, file_contents *file);

bool file_starts_with(const file_contents *file, const char *prefix);

#endif
