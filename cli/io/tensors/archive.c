#include "io/tensors/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "allocate.h"
#include "report/messages.h"

// A safetensors file starts with the length of a JSON object, which is far below 2^32.
archive_kind archive_kind_of(const char *path) {
  struct stat status;
  char start[9] = {0};
  FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
  if (!stream) return NO_ARCHIVE;
  size_t count = fread(start, 1, sizeof start, stream);
  fclose(stream);
  if (count < sizeof start) return NO_ARCHIVE;
  if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0) return NPZ;
  return memcmp(start + 4, "\0\0\0\0{", 5) == 0 ? SAFETENSORS : NO_ARCHIVE;
}

named_array *archive_add(archive *self, const char *name) {
  self->arrays = grow_list(self->arrays, self->count, sizeof *self->arrays);
  self->arrays[self->count] = (named_array){.name = format_text("%s", name)};
  return &self->arrays[self->count++];
}

bool archive_read(const archive_request *request, archive *out) {
  *out = (archive){0};
  if (!(archive_kind_of(request->path) == NPZ ? archive_read_npz : archive_read_safetensors)(
          request, out))
    return false;
  REQUIRE(out->count > 0 || !request->only, "%s has no array named \"%s\"", request->path,
          request->only);
  REQUIRE(out->count > 0, "%s holds no arrays", request->path);
  return true;
}

void archive_free(archive *self) {
  for (size_t i = 0; i < self->count; i++) {
    free(self->arrays[i].name);
    free(self->arrays[i].values.data);
  }
  free(self->arrays);
}
