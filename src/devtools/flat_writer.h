// Writes a FlatBuffer from the root down: a table comes first, and what it refers to is linked in
// as it is added. Places are byte offsets, and stay valid as the buffer grows.
#ifndef WICK_DEVTOOLS_FLAT_WRITER_H
#define WICK_DEVTOOLS_FLAT_WRITER_H

#include "base/common.h"

// It starts zeroed, and its owner frees `data`.
typedef struct wick_flat_writer {
  uint8_t *data;
  size_t size, capacity;
  bool is_full;  // memory or the format's 2 GiB ran out, and nothing has been written since
} wick_flat_writer;

// A link that nothing holds yet.
#define WICK_FLAT_UNLINKED SIZE_MAX

// Appends `count` bytes at a multiple of `alignment`, or zeros if `bytes` is NULL.
size_t wick_flat_append(wick_flat_writer *self, const void *bytes, size_t count, size_t alignment);

// Sets `width` bytes, least significant first.
void wick_flat_put(wick_flat_writer *self, size_t place, uint64_t value, size_t width);

// Makes the offset at `link` lead to `target`, which lies after it.
void wick_flat_link(wick_flat_writer *self, size_t link, size_t target);

// Adds a table whose fields are all absent, and links it.
size_t wick_flat_add_table(wick_flat_writer *self, size_t link, size_t field_count);

// Makes a field present, and gives its place: room for any scalar, or for a link.
size_t wick_flat_add_field(wick_flat_writer *self, size_t table, size_t field);

void wick_flat_add_scalar(wick_flat_writer *self, size_t table, size_t field, uint64_t bits);

// Adds a zeroed vector and links it. Gives the place of its first item.
size_t wick_flat_add_vector(wick_flat_writer *self, size_t link, size_t count, size_t item_size);

void wick_flat_add_string(wick_flat_writer *self, size_t link, const char *text);

#endif
