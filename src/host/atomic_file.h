// A file that is written under another name, and takes its place only when it is whole. It has the
// owner and permissions of the file that it replaces, and is at no time open to more users than
// that. A symbolic link stays, and the file that it names is replaced.
#ifndef WICK_HOST_ATOMIC_FILE_H
#define WICK_HOST_ATOMIC_FILE_H

#include <stdio.h>

typedef struct wick_atomic_file {
  FILE *stream;
  char *path, *temporary_path;
} wick_atomic_file;

// Each gives 0 or an errno. They are called in this order, until one fails.
int wick_atomic_file_open(wick_atomic_file *file, const char *path);
int wick_atomic_file_finish(wick_atomic_file *file);  // reports any write that failed
int wick_atomic_file_commit(wick_atomic_file *file);

// Removes what was not committed. Call it after a failure too; zeros are a closed file.
void wick_atomic_file_close(wick_atomic_file *file);

#endif
