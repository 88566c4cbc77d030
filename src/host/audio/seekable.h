// A file's bytes at any offset, whether it lies in memory or on a disk, or comes through a pipe.
#ifndef WICK_HOST_AUDIO_SEEKABLE_H
#define WICK_HOST_AUDIO_SEEKABLE_H

#include <stdio.h>

#include "base/error.h"

enum { WICK_MOST_PATCHES = 16 };

typedef struct wick_seekable {
  const char *name;  // for messages
  uint64_t size;
  const uint8_t *bytes;  // NULL if there is a stream
  FILE *stream;
  int problem;  // the errno of a read that failed

  // Bytes that reads give in place of the file's own.
  struct {
    uint64_t at;
    uint8_t value;
  } patches[WICK_MOST_PATCHES];
  size_t patch_count;

  uint64_t block_at;  // the part of the stream that was read last
  size_t block_size;
  uint8_t block[1 << 15];
} wick_seekable;

// A pipe is copied to a temporary file first. An empty file is refused. `name` must outlive `file`,
// which is to be closed after a failure too.
wick_status wick_seekable_open(wick_seekable *file, const wick_source *source, const char *name,
                               wick_error *error);
void wick_seekable_close(wick_seekable *file);

// Gives fewer bytes only at the end, or after a `problem`.
size_t wick_seekable_read(wick_seekable *file, uint64_t at, void *to, size_t count);

// WICK_IO_ERROR if a read has failed.
wick_status wick_seekable_check(const wick_seekable *file, wick_error *error);

#endif
