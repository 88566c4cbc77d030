#include "io/frames.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "allocate.h"
#include "host/queries.h"
#include "io/tensors/npy.h"
#include "report/describe.h"
#include "report/messages.h"

enum { LONGEST_HEAD = 1 << 17 };  // NumPy's headers are far shorter

static bool open_audio(frames *self, const wick_value *wanted) {
  int64_t channels = wanted->rank == 3 ? wanted->sizes[1] : 1;
  REQUIRE(wanted->rank >= 1 && wanted->rank <= 3 && channels <= 2 &&
              (dtype_is_float(wanted->dtype) || wanted->dtype == WICK_INT16),
          "%s is not a .npy file, and the input is %s, which holds no waveform; save its frames as "
          ".npy",
          self->path, describe_value(wanted).text);
  wick_error error;
  wick_source source = {.path = self->path};
  if (!succeeded(wick_audio_open(&source, (size_t)self->rate, &self->audio, &error), &error))
    return false;
  if (channels == 2)
    report("warning: both of the model's channels get the mean of the recording's");
  self->length = (size_t)wanted->sizes[wanted->rank - 1];
  self->frame.dtype = wanted->dtype;
  if (wanted->rank > 1) self->frame.sizes[0] = 1;
  self->samples = (array){.dtype = WICK_FLOAT32, .rank = 1, .sizes = {(int64_t)self->length}};
  array_allocate(&self->samples, false);
  return true;
}

static bool read_audio(frames *self, size_t *count) {
  float *samples = self->samples.data;
  wick_error error;
  if (!succeeded(wick_audio_read(self->audio, samples, self->length, count, &error), &error))
    return false;
  memset(samples + *count, 0, (self->length - *count) * sizeof *samples);
  array *frame = &self->frame;
  for (size_t i = 0; frame->dtype == WICK_INT16 && i < *count; i++)
    samples[i] = fminf(fmaxf(rintf(samples[i] * 32768), INT16_MIN), INT16_MAX);
  for (size_t at = 0; at < array_count(frame); at += self->length)
    wick_host_convert((char *)frame->data + at * wick_dtype_size(frame->dtype), frame->dtype,
                      samples, WICK_FLOAT32, self->length);
  return true;
}

// Without its axes of size 1.
static array squeezed(const array *shape) {
  array out = {0};
  for (size_t d = 0; d < shape->rank; d++) {
    if (shape->sizes[d] != 1) out.sizes[out.rank++] = shape->sizes[d];
  }
  return out;
}

// Whether `whole` is `part`'s axes from `first` on, with at most one axis before them.
static bool is_rows_of(const array *whole, const array *part, size_t first) {
  size_t rank = part->rank - first;
  return (whole->rank == rank || whole->rank == rank + 1) &&
         memcmp(whole->sizes + whole->rank - rank, part->sizes + first, rank * sizeof(int64_t)) ==
             0;
}

// The file's rows are whole frames, or else a frame's own rows, as the samples of a waveform are.
static bool find_rows(frames *self, const array *stored, bool is_column_major) {
  array whole = squeezed(stored), part = squeezed(&self->frame);
  REQUIRE(!is_column_major || whole.rank < 2,
          "%s is in Fortran order, so its frames are scattered; save it with np.ascontiguousarray",
          self->path);
  bool is_stack = is_rows_of(&whole, &part, 0);
  REQUIRE(is_stack || (part.rank > 0 && is_rows_of(&whole, &part, 1)),
          "%s has shape %s, which cannot be cut along its first axis into frames of %s", self->path,
          describe_shape(stored->rank, stored->sizes).text,
          describe_shape(self->frame.rank, self->frame.sizes).text);
  self->length = is_stack ? 1 : (size_t)part.sizes[0];
  if (is_stack || whole.rank > 1 || part.rank > 1) self->rate = 0;
  size_t row = array_count(&part) / self->length;
  self->total = array_count(stored) / row;
  self->row_bytes = row * wick_dtype_size(stored->dtype);
  self->frame.dtype = stored->dtype;
  self->stored = allocate_zeroed(self->length, self->row_bytes);
  return true;
}

static bool open_npy(frames *self, const file_contents *head, size_t file_bytes, wick_dtype dtype) {
  npy_header header;
  array stored;
  if (!npy_read_shape(head, file_bytes, dtype, &header, &stored)) return false;
  self->order = header.descr[0];
  REQUIRE(fseek(self->stream, (long)header.data_offset, SEEK_SET) == 0, "cannot read %s: %s",
          self->path, strerror(errno));
  return find_rows(self, &stored, header.is_column_major);
}

static bool read_npy(frames *self, size_t *count) {
  uint64_t left = self->total - self->end;
  *count = left < self->length ? (size_t)left : self->length;
  memset(self->stored, 0, self->length * self->row_bytes);
  REQUIRE(fread(self->stored, self->row_bytes, *count, self->stream) == *count,
          "cannot read %s: %s", self->path,
          ferror(self->stream) ? strerror(errno) : "it has shrunk");
  array_fill(&self->frame, self->stored, self->order);
  return true;
}

bool frames_open(const char *path, const wick_value *wanted, uint64_t rate, frames *out) {
  *out = (frames){.path = path, .rate = rate, .frame.rank = wanted->rank};
  for (size_t d = 0; d < wanted->rank; d++) out->frame.sizes[d] = wanted->sizes[d];
  REQUIRE(wanted->kind == WICK_KIND_TENSOR && array_count(&out->frame) > 0,
          "--stream needs an input that holds a frame, not %s", describe_value(wanted).text);
  // Only a regular file is looked into, since a pipe would lose those bytes.
  struct stat status;
  if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) out->stream = fopen(path, "rb");
  file_contents head = {path, allocate_zeroed(LONGEST_HEAD + 1, 1), 0};
  if (out->stream) head.size = fread(head.bytes, 1, LONGEST_HEAD, out->stream);
  bool is_open = out->stream && file_starts_with(&head, NPY_MAGIC)
                     ? open_npy(out, &head, (size_t)status.st_size, wanted->dtype)
                     : open_audio(out, wanted);
  free(head.bytes);
  if (is_open) array_allocate(&out->frame, false);
  return is_open;
}

bool frames_read(frames *self) {
  size_t count = 0;
  if (!(self->audio ? read_audio : read_npy)(self, &count)) return false;
  self->start = self->end;
  self->end += count;
  return self->end > 0 || FAIL("%s holds no samples", self->path);
}

void frames_close(frames *self) {
  wick_audio_close(self->audio);
  if (self->stream) fclose(self->stream);
  free(self->samples.data);
  free(self->stored);
  free(self->frame.data);
}
