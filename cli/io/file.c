#include "io/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "allocate.h"
#include "report/messages.h"

// A pipe or a device may never end.
enum { FIRST_CAPACITY = 1 << 16, STREAM_LIMIT = 1 << 30 };

static bool read_stream(FILE *stream, file_contents *file) {
  struct stat status;
  bool is_regular = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
  size_t capacity = is_regular ? (size_t)status.st_size + 1 : FIRST_CAPACITY;
  for (;; capacity *= 2) {
    file->bytes = reallocate(file->bytes, capacity);
    file->size += fread(file->bytes + file->size, 1, capacity - file->size, stream);
    if (file->size < capacity) break;
    REQUIRE(capacity < STREAM_LIMIT, "%s does not end within 1 GiB; use a regular file",
            file->path);
  }
  REQUIRE(!ferror(stream), "cannot read %s: %s", file->path, strerror(errno));
  REQUIRE(file->size > 0, "%s is empty", file->path);
  file->bytes[file->size] = 0;
  return true;
}

bool file_read(const char *path, file_contents *file) {
  *file = (file_contents){.path = path};
  FILE *stream = fopen(path, "rb");
  REQUIRE(stream, "cannot open %s: %s", path, strerror(errno));
  bool is_read = read_stream(stream, file);
  fclose(stream);
  if (!is_read) {
    free(file->bytes);
    file->bytes = NULL;
  }
  return is_read;
}

bool file_starts_with(const file_contents *file, const char *prefix) {
  size_t length = strlen(prefix);
  return file->size >= length && memcmp(file->bytes, prefix, length) == 0;
}
