// Bytes on the heap that grow at their end.
#ifndef WICK_LLM_TOKENIZER_BUFFER_H
#define WICK_LLM_TOKENIZER_BUFFER_H

#include <string.h>

#include "base/error.h"
#include "base/platform.h"

// It starts zeroed. Once memory has run out it takes nothing more, so one check at the end will do.
typedef struct wick_buffer {
  uint8_t *data;
  size_t size, capacity;
  bool has_failed;
} wick_buffer;

// Makes room for `bytes` more, and returns where they go, or NULL. The size stays as it is.
void *wick_buffer_reserve(wick_buffer *buffer, size_t bytes);
void wick_buffer_append(wick_buffer *buffer, wick_bytes bytes);
void wick_buffer_free(wick_buffer *buffer);

// For a buffer that is an array of the type that `item` points to.
#define WICK_BUFFER_PUSH(buffer, item) \
  wick_buffer_append(buffer, (wick_bytes){(const uint8_t *)(item), sizeof *(item)})

static inline wick_bytes wick_buffer_bytes(const wick_buffer *buffer) {
  return (wick_bytes){buffer->data ? buffer->data : (const uint8_t *)"", buffer->size};
}

static inline wick_bytes wick_bytes_of(const char *text) {
  return (wick_bytes){(const uint8_t *)text, strlen(text)};
}

static inline wick_bytes wick_bytes_part(wick_bytes bytes, size_t begin, size_t end) {
  return (wick_bytes){bytes.data + begin, end - begin};
}

static inline bool wick_bytes_start_with(wick_bytes bytes, wick_bytes start) {
  return bytes.size >= start.size && (!start.size || !memcmp(bytes.data, start.data, start.size));
}

static inline bool wick_bytes_end_with(wick_bytes bytes, wick_bytes end) {
  return bytes.size >= end.size &&
         wick_bytes_start_with(wick_bytes_part(bytes, bytes.size - end.size, bytes.size), end);
}

static inline bool wick_bytes_equal(wick_bytes a, wick_bytes b) {
  return a.size == b.size && wick_bytes_start_with(a, b);
}

static inline uint32_t wick_little_u32(const uint8_t *at) {
  return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

// Where `part`, which is not empty, first occurs at or after `from`, or SIZE_MAX.
size_t wick_bytes_find(wick_bytes bytes, size_t from, wick_bytes part);

// The first place at or after `at` whose byte is not one of `set`.
size_t wick_bytes_skip(wick_bytes bytes, size_t at, const char *set);

#define WICK_BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// Returns the size, or 0 if the text is not base 64 or too long.
size_t wick_base64_decode(wick_bytes text, uint8_t *out, size_t room);

// Appends `bytes` with `to` in place of each `from`.
void wick_buffer_replace(wick_buffer *buffer, wick_bytes bytes, wick_bytes from, wick_bytes to);

// The arguments of "%.*s" for the start of a text in a message.
#define WICK_SHOWN(bytes) (int)wick_min((int64_t)(bytes).size, 80), (const char *)(bytes).data

// A list of token ids that starts zeroed and grows.
typedef struct wick_tokens {
  int32_t *items;
  size_t count, capacity;
} wick_tokens;

// False when memory runs out.
bool wick_tokens_push(wick_tokens *ids, int32_t id);
void wick_tokens_free(wick_tokens *ids);

#define WICK_CHECK_MEMORY(error, condition) \
  WICK_CHECK(error, condition, WICK_OUT_OF_MEMORY, "out of memory")

#endif
