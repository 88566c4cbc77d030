#include "io/audio/wav_length.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "report/messages.h"

enum { ID_BYTES = 4, CHUNK_HEAD = 8, FIRST_CHUNK = 12, DS64_BYTES = 16 };

// A length in the header.
typedef struct field {
  size_t at, width;
} field;

static uint8_t *byte_of(const file_contents *file, field number, size_t significance) {
  bool is_big_endian = file_starts_with(file, "RIFX");
  return file->bytes + number.at + (is_big_endian ? number.width - 1 - significance : significance);
}

static uint64_t get(const file_contents *file, field number) {
  uint64_t value = 0;
  for (size_t i = number.width; i-- > 0;) value = value << 8 | *byte_of(file, number, i);
  return value;
}

static void set(file_contents *file, field number, uint64_t value) {
  for (size_t i = 0; i < number.width; i++) *byte_of(file, number, i) = (uint8_t)(value >> 8 * i);
}

// Where the chunk's contents start, or 0.
static size_t find_chunk(const file_contents *file, const char *id) {
  for (uint64_t at = FIRST_CHUNK; at + CHUNK_HEAD <= file->size;) {
    if (memcmp(file->bytes + at, id, ID_BYTES) == 0) return (size_t)at + CHUNK_HEAD;
    uint64_t length = get(file, (field){(size_t)at + ID_BYTES, 4});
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
static bool has_samples_at(const file_contents *file, size_t at) {
  while (at < file->size && file->bytes[at] == 0) at++;
  if (file->size - at < CHUNK_HEAD) return false;
  const uint8_t *name = file->bytes + at;
  if (!memcmp(name, "ID3", 3) || !memcmp(name, "TAG", 3) || !memcmp(name, "APETAG", 6))
    return false;
  for (size_t i = 0; i < ID_BYTES; i++) {
    if (!isprint(name[i])) return true;
  }
  uint64_t length = get(file, (field){at + ID_BYTES, 4});
  return length > file->size - at - CHUNK_HEAD &&
         length > UINT16_MAX;  // else only tags are cut off
}

// The end of samples of unknown length. GStreamer follows them with its tags, in a chunk that ends
// with the file.
static size_t end_of_samples(const file_contents *file, size_t data) {
  for (size_t tail = CHUNK_HEAD; tail <= file->size - data && tail <= UINT16_MAX; tail++) {
    size_t at = file->size - tail;
    if (memcmp(file->bytes + at, "LIST", ID_BYTES) != 0) continue;
    uint64_t length = get(file, (field){at + ID_BYTES, 4});
    if (length == tail - CHUNK_HEAD || length + length % 2 == tail - CHUNK_HEAD) return at;
  }
  return file->size;
}

bool wav_settle_length(file_contents *file) {
  size_t data = find_chunk(file, "data"), ds64 = find_chunk(file, "ds64");
  if (!data) return true;                            // libsndfile says what is wrong
  bool is_wide = ds64 && ds64 + DS64_BYTES <= data;  // RF64 keeps its lengths in that chunk
  field whole = is_wide ? (field){ds64, 8} : (field){ID_BYTES, 4};
  field samples = is_wide ? (field){ds64 + 8, 8} : (field){data - 4, 4};
  uint64_t stated = get(file, samples), held = file->size - data;
  bool is_unknown = stated == 0
                        ? get(file, whole) != file->size - CHUNK_HEAD || has_samples_at(file, data)
                        : stated > held && is_placeholder(stated);
  if (is_unknown) {
    set(file, whole, file->size - CHUNK_HEAD);
    set(file, samples, end_of_samples(file, data) - data);
    return true;
  }
  REQUIRE(stated <= held,
          "%s is cut off: its header states %" PRIu64 " bytes of samples, but it has %" PRIu64,
          file->path, stated, held);
  size_t end = data + (size_t)stated;
  bool is_padded = stated % 2 && end < file->size && !has_samples_at(file, end + 1);
  REQUIRE(is_padded || !has_samples_at(file, end),
          "%s is unfinished or damaged: its header states %" PRIu64
          " bytes of samples, but %" PRIu64 " follow it; save it again",
          file->path, stated, held);
  return true;
}
