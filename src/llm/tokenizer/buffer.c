#include "llm/tokenizer/buffer.h"

#include <stdlib.h>

// Offsets into a buffer fit an int32_t.
#define LARGEST_BUFFER ((size_t)INT32_MAX)

void *wick_buffer_reserve(wick_buffer *buffer, size_t bytes) {
  if (bytes > LARGEST_BUFFER - buffer->size) buffer->has_failed = true;
  if (buffer->has_failed) return NULL;
  if (!buffer->data || bytes > buffer->capacity - buffer->size) {
    size_t capacity = buffer->size + bytes + buffer->size / 2 + 256;
    uint8_t *data = realloc(buffer->data, capacity);
    buffer->has_failed = !data;
    if (!data) return NULL;
    buffer->data = data;
    buffer->capacity = capacity;
  }
  return buffer->data + buffer->size;
}

void wick_buffer_append(wick_buffer *buffer, wick_bytes bytes) {
  void *end = wick_buffer_reserve(buffer, bytes.size);
  if (!end || !bytes.size) return;
  memcpy(end, bytes.data, bytes.size);
  buffer->size += bytes.size;
}

void wick_buffer_free(wick_buffer *buffer) {
  free(buffer->data);
  *buffer = (wick_buffer){0};
}

size_t wick_bytes_find(wick_bytes bytes, size_t from, wick_bytes part) {
  for (size_t at = from; at < bytes.size; at++) {
    if (bytes.data[at] != part.data[0]) continue;
    if (wick_bytes_start_with(wick_bytes_part(bytes, at, bytes.size), part)) return at;
  }
  return SIZE_MAX;
}

size_t wick_bytes_skip(wick_bytes bytes, size_t at, const char *set) {
  while (at < bytes.size && bytes.data[at] && strchr(set, bytes.data[at])) at++;
  return at;
}

size_t wick_base64_decode(wick_bytes text, uint8_t *out, size_t room) {
  static const char digits[] = WICK_BASE64_DIGITS;
  if (!text.size || text.size % 4 || text.size / 4 * 3 > room) return 0;
  for (int i = 0; i < 2 && text.data[text.size - 1] == '='; i++) text.size--;
  size_t size = 0;
  uint32_t bits = 0;
  for (size_t i = 0; i < text.size; i++) {
    const char *digit = memchr(digits, text.data[i], sizeof digits - 1);
    if (!digit) return 0;
    bits = bits << 6 | (uint32_t)(digit - digits);
    if (i % 4) out[size++] = (uint8_t)(bits >> (6 - 2 * (i % 4)));
  }
  return size;
}

void wick_buffer_replace(wick_buffer *buffer, wick_bytes bytes, wick_bytes from, wick_bytes to) {
  size_t done = 0;
  for (size_t at = 0; (at = wick_bytes_find(bytes, done, from)) != SIZE_MAX;) {
    wick_buffer_append(buffer, wick_bytes_part(bytes, done, at));
    wick_buffer_append(buffer, to);
    done = at + from.size;
  }
  wick_buffer_append(buffer, wick_bytes_part(bytes, done, bytes.size));
}

bool wick_tokens_push(wick_tokens *ids, int32_t id) {
  if (ids->count == ids->capacity) {
    if (ids->capacity > SIZE_MAX / 4 / sizeof id) return false;
    size_t capacity = 2 * ids->capacity + 64;
    int32_t *items = realloc(ids->items, capacity * sizeof id);
    if (!items) return false;
    ids->items = items;
    ids->capacity = capacity;
  }
  ids->items[ids->count++] = id;
  return true;
}

void wick_tokens_free(wick_tokens *ids) {
  free(ids->items);
  *ids = (wick_tokens){0};
}
