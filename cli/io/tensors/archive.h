// Files of several named arrays: NumPy's .npz, and safetensors.
#ifndef WICK_CLI_ARCHIVE_H
#define WICK_CLI_ARCHIVE_H

#include "io/tensors/array.h"

// Of what is unpacked. Above this NumPy writes ZIP64 sizes, which minizip 1.1 misreads.
#define MAX_ARCHIVE_BYTES (UINT64_C(2) << 30)

typedef enum archive_kind { NO_ARCHIVE, NPZ, SAFETENSORS } archive_kind;

typedef struct named_array {
  char *name;
  array values;
} named_array;

// An .npz keeps the order in which its arrays were saved. Those of safetensors go by name.
typedef struct archive {
  named_array *arrays;
  size_t count;
} archive;

typedef struct archive_request {
  const char *path;
  const char *only;  // the name of the one array to read, or NULL
  // For dtypes that NumPy lacks: what each array in turn is meant for. The last serves the rest.
  const wick_value *wanted;
  size_t wanted_count;
} archive_request;

// Only a regular file can be an archive, so this never takes bytes from a pipe.
archive_kind archive_kind_of(const char *path);

// Refuses one that gives no array. Call `archive_free` after a failure too.
bool archive_read(const archive_request *request, archive *out);
void archive_free(archive *self);

// For the two readers.
named_array *archive_add(archive *self, const char *name);
bool archive_read_npz(const archive_request *request, archive *out);
bool archive_read_safetensors(const archive_request *request, archive *out);

#endif
