#include "host/audio/wav_length.h"

#include <string.h>

enum { ID_BYTES = 4, CHUNK_HEAD = 8, FIRST_CHUNK = 12, DS64_BYTES = 16 };

typedef struct wav {
  wick_seekable *file;
  uint64_t size;
  bool is_big_endian;
} wav;

// A length in the header.
typedef struct field {
  uint64_t at;
  size_t width;
} field;

static uint8_t byte_at(const wav *self, uint64_t at) {
  uint8_t byte = 0;
  wick_seekable_read(self->file, at, &byte, 1);
  return byte;
}

static bool has_text_at(const wav *self, uint64_t at, const char *text) {
  while (*text && byte_at(self, at++) == (uint8_t)*text) text++;
  return !*text;
}

static uint64_t place_of(const wav *self, field number, size_t significance) {
  return number.at + (self->is_big_endian ? number.width - 1 - significance : significance);
}

static uint64_t get(const wav *self, field number) {
  uint64_t value = 0;
  for (size_t i = number.width; i-- > 0;)
    value = value << 8 | byte_at(self, place_of(self, number, i));
  return value;
}

static void set(const wav *self, field number, uint64_t value) {
  wick_seekable *file = self->file;
  for (size_t i = 0; i < number.width; i++) {
    file->patches[file->patch_count].at = place_of(self, number, i);
    file->patches[file->patch_count++].value = (uint8_t)(value >> 8 * i);
  }
}

// Where the chunk's contents start, or 0. Nothing after the samples counts.
static uint64_t find_chunk(const wav *self, const char *id) {
  for (uint64_t at = FIRST_CHUNK; at + CHUNK_HEAD <= self->size;) {
    if (has_text_at(self, at, id)) return at + CHUNK_HEAD;
    if (has_text_at(self, at, "data")) break;
    uint64_t length = get(self, (field){at + ID_BYTES, 4});
    at += CHUNK_HEAD + length + length % 2;
  }
  return 0;
}

// Writers to a pipe state about the most that fits: ffmpeg 0xFFFFFFFF, arecord 0x80000000, sox
// 0x7FFFF000 less a part of a frame, GStreamer 0x7FFF0000.
static bool is_placeholder(uint64_t length) {
  const uint64_t half = UINT64_C(1) << 31, slack = 1 << 17;
  return (length > half - slack && length <= half) ||
         (length > 2 * half - slack && length < 2 * half) || length >= INT64_MAX;
}

// After the samples may come padding, chunks such as LIST, and tags such as ID3.
static bool has_samples_at(const wav *self, uint64_t at) {
  while (at < self->size && byte_at(self, at) == 0 && !self->file->problem) at++;
  if (self->size - at < CHUNK_HEAD) return false;
  if (has_text_at(self, at, "ID3") || has_text_at(self, at, "TAG") ||
      has_text_at(self, at, "APETAG"))
    return false;
  for (size_t i = 0; i < ID_BYTES; i++) {
    uint8_t letter = byte_at(self, at + i);
    if (letter < ' ' || letter > '~') return true;
  }
  uint64_t length = get(self, (field){at + ID_BYTES, 4});
  return length > self->size - at - CHUNK_HEAD &&
         length > UINT16_MAX;  // else only tags are cut off
}

// The end of samples of unknown length. GStreamer follows them with its tags, in a chunk that ends
// with the file.
static uint64_t end_of_samples(const wav *self, uint64_t data) {
  uint64_t at = self->size - data > UINT16_MAX ? self->size - UINT16_MAX : data, end = self->size;
  for (; at + CHUNK_HEAD <= self->size; at++) {
    if (!has_text_at(self, at, "LIST")) continue;
    uint64_t length = get(self, (field){at + ID_BYTES, 4}), left = self->size - at - CHUNK_HEAD;
    if (length == left || length + length % 2 == left) end = at;
  }
  return end;
}

wick_status wick_wav_settle_length(wick_seekable *file, wick_error *error) {
  wav self = {file, file->size, false};
  if (!has_text_at(&self, CHUNK_HEAD, "WAVE")) return WICK_OK;
  self.is_big_endian = has_text_at(&self, 0, "RIFX");
  uint64_t data = find_chunk(&self, "data"), ds64 = find_chunk(&self, "ds64");
  if (!data) return WICK_OK;                         // libsndfile says what is wrong
  bool is_wide = ds64 && ds64 + DS64_BYTES <= data;  // RF64 keeps its lengths in that chunk
  field whole = is_wide ? (field){ds64, 8} : (field){ID_BYTES, 4};
  field samples = is_wide ? (field){ds64 + 8, 8} : (field){data - 4, 4};
  uint64_t stated = get(&self, samples), held = self.size - data;
  bool is_unknown = stated == 0
                        ? get(&self, whole) != self.size - CHUNK_HEAD || has_samples_at(&self, data)
                        : stated > held && is_placeholder(stated);
  if (is_unknown) {
    WICK_CHECK(error, is_wide || self.size <= UINT32_MAX, WICK_BAD_FILE,
               "%s is longer than a WAV file can be; save it as FLAC or RF64", file->name);
    uint64_t end = end_of_samples(&self, data);
    file->patch_count = 0;
    set(&self, whole, self.size - CHUNK_HEAD);
    set(&self, samples, end - data);
    return WICK_OK;
  }
  WICK_CHECK(error, stated <= held, WICK_BAD_FILE,
             "%s is cut off: its header states %" PRIu64 " bytes of samples, but it has %" PRIu64,
             file->name, stated, held);
  uint64_t end = data + stated;
  bool is_padded = stated % 2 && end < self.size && !has_samples_at(&self, end + 1);
  WICK_CHECK(error, is_padded || !has_samples_at(&self, end), WICK_BAD_FILE,
             "%s is unfinished or damaged: its header states %" PRIu64
             " bytes of samples, but %" PRIu64 " follow it; save it again",
             file->name, stated, held);
  return WICK_OK;
}
