// The files of a model: copied, mapped, or borrowed from the caller.
#ifndef WICK_RUNTIME_FILES_H
#define WICK_RUNTIME_FILES_H

#include "base/threads.h"
#include "formats/named_data.h"

typedef enum wick_file_kind {
  WICK_FILE_BORROWED,
  WICK_FILE_COPIED,
  WICK_FILE_MAPPED
} wick_file_kind;

// A copy lies outside any arena, as a mapping does, so that parts of it can go back to the system.
// In a loaded model, those parts read as anything: see file_holds.h.
typedef struct wick_file {
  wick_bytes bytes;
  wick_file_kind kind;
  uint64_t digest;  // of a copy, as it was read
} wick_file;

// How to open files. Zeros copy them on the calling thread.
typedef struct wick_file_access {
  bool maps;
  bool digests;                 // wick_file_digest may be called
  const wick_threads *threads;  // or NULL
} wick_file_access;

wick_status wick_file_open(const wick_source *source, wick_file_access access, wick_file *file,
                           wick_error *error);
void wick_file_close(wick_file *file);

static inline wick_file_access wick_file_access_of(const wick_options *options) {
  return (wick_file_access){.maps = options->flags & WICK_MMAP};
}

// Opens the .pte and then each .ptd of `options` into `files`, and reads the latter's contents into
// `arena`. Close all of `files`, which start as zeros, after a failure too.
wick_status wick_files_open(const wick_source *source, const wick_options *options,
                            wick_file_access access, wick_arena *arena, wick_file *files,
                            const wick_named_data **external, wick_error *error);

// Puts the file's path, if it has one, before the message of a failure.
wick_status wick_file_blame(const wick_source *source, wick_status status, wick_error *error);

// Of all the bytes that were opened. For a mapped or a borrowed file, this reads them.
uint64_t wick_file_digest(const wick_file *file);

#endif
