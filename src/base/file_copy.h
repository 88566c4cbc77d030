// A file's contents in pages of their own, which nothing that happens to the file can change.
#ifndef WICK_BASE_FILE_COPY_H
#define WICK_BASE_FILE_COPY_H

#include "base/platform.h"
#include "base/threads.h"

typedef struct wick_copy_request {
  const wick_threads *threads;  // to read with, and to cancel by; or NULL
  uint64_t *digest;             // receives that of the contents, unless it is NULL
  // Optional. A file whose first bytes it refuses is copied no further, however large it is.
  bool (*accepts)(wick_bytes start);
} wick_copy_request;

// Fails if the file changes meanwhile.
wick_status wick_file_copy(const char *path, wick_copy_request request, wick_bytes *copy,
                           wick_error *error);
void wick_file_copy_free(wick_bytes copy);

#endif
