#include "host/audio/seekable.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// As much as a WAV file can hold. A pipe may never end.
#define MOST_PIPED_BYTES (UINT64_C(1) << 32)

wick_status wick_seekable_check(const wick_seekable *self, wick_error *error) {
  WICK_CHECK(error, !self->problem, WICK_IO_ERROR, "cannot read %s: %s", self->name,
             strerror(self->problem));
  return WICK_OK;
}

static wick_status spool(wick_seekable *self, FILE *pipe, wick_error *error) {
  self->stream = tmpfile();
  bool is_kept = self->stream != NULL;
  while (is_kept && !feof(pipe)) {
    size_t count = fread(self->block, 1, sizeof self->block, pipe);
    if (ferror(pipe)) {
      self->problem = errno ? errno : EIO;
      return wick_seekable_check(self, error);
    }
    self->size += count;
    WICK_CHECK(error, self->size <= MOST_PIPED_BYTES, WICK_BAD_ARGUMENT,
               "%s does not end within 4 GiB; use a regular file", self->name);
    is_kept = fwrite(self->block, 1, count, self->stream) == count;
  }
  WICK_CHECK(error, is_kept && fflush(self->stream) == 0, WICK_IO_ERROR,
             "cannot keep %s in a temporary file: %s", self->name, strerror(errno));
  return WICK_OK;
}

static wick_status open_path(wick_seekable *self, const char *path, wick_error *error) {
  FILE *stream = self->stream = fopen(path, "rbe");
  struct stat found;
  WICK_CHECK(error, stream && fstat(fileno(stream), &found) == 0, WICK_IO_ERROR,
             "cannot open %s: %s", self->name, strerror(errno));
  if (S_ISREG(found.st_mode)) {
    self->size = (uint64_t)found.st_size;
    return WICK_OK;
  }
  WICK_CHECK(error, S_ISFIFO(found.st_mode), WICK_IO_ERROR, "%s is a %s, not a file or a pipe",
             self->name, S_ISDIR(found.st_mode) ? "folder" : "device");
  wick_status status = spool(self, stream, error);
  fclose(stream);
  return status;
}

wick_status wick_seekable_open(wick_seekable *self, const wick_source *source, const char *name,
                               wick_error *error) {
  *self = (wick_seekable){.name = name};
  if (source->path) {
    WICK_TRY(open_path(self, source->path, error));
  } else {
    self->bytes = source->bytes;
    self->size = source->bytes ? source->byte_count : 0;
  }
  WICK_CHECK(error, self->size > 0, WICK_BAD_FILE, "%s is empty", name);
  return WICK_OK;
}

void wick_seekable_close(wick_seekable *self) {
  if (self->stream) fclose(self->stream);
  self->stream = NULL;
}

static bool load_block(wick_seekable *self, uint64_t at) {
  if (at - self->block_at < self->block_size) return true;
  ssize_t count = 0;
  do {
    count = pread(fileno(self->stream), self->block, sizeof self->block, (off_t)at);
  } while (count < 0 && errno == EINTR);
  if (count <= 0) self->problem = count < 0 ? errno : EIO;  // the file has shrunk
  self->block_at = at;
  self->block_size = count > 0 ? (size_t)count : 0;
  return count > 0;
}

static size_t read_stream(wick_seekable *self, uint64_t at, uint8_t *to, size_t count) {
  size_t done = 0;
  while (done < count && load_block(self, at + done)) {
    size_t offset = (size_t)(at + done - self->block_at), part = self->block_size - offset;
    if (part > count - done) part = count - done;
    memcpy(to + done, self->block + offset, part);
    done += part;
  }
  return done;
}

size_t wick_seekable_read(wick_seekable *self, uint64_t at, void *to, size_t count) {
  if (at >= self->size || count == 0) return 0;
  if (count > self->size - at) count = (size_t)(self->size - at);
  if (self->bytes) {
    memcpy(to, self->bytes + at, count);
  } else {
    count = read_stream(self, at, to, count);
  }
  for (size_t i = 0; i < self->patch_count; i++) {
    uint64_t offset = self->patches[i].at - at;
    if (offset < count) ((uint8_t *)to)[offset] = self->patches[i].value;
  }
  return count;
}
