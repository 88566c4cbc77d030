// The names of a classifier's classes: UTF-8 text with one name a line.
#ifndef WICK_CLI_LABELS_H
#define WICK_CLI_LABELS_H

#include "io/file.h"

typedef struct labels {
  file_contents file;
  const char **names;
  size_t count;
} labels;

// Call `labels_free` after a failure too.
bool labels_read(const char *path, labels *out);
void labels_free(labels *self);

#endif
