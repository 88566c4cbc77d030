#include "devtools/flat_writer.h"

#include <stdlib.h>
#include <string.h>

// Each field has a slot of 8 bytes, of which a narrower scalar is the start. A table's own first
// slot holds the distance back to its vtable.
enum { SLOT_BYTES = 8, VTABLE_HEADER_BYTES = 4, MOST_BYTES = INT32_MAX };

size_t wick_flat_append(wick_flat_writer *self, const void *bytes, size_t count, size_t alignment) {
  size_t place = (self->size + alignment - 1) / alignment * alignment;
  self->is_full |= place > MOST_BYTES || count > MOST_BYTES - place;
  if (!self->is_full && place + count >= self->capacity) {
    size_t capacity = 2 * (place + count) + 1;
    uint8_t *grown = realloc(self->data, capacity);
    self->is_full = !grown;
    if (grown) *self = (wick_flat_writer){grown, self->size, capacity, false};
  }
  if (self->is_full) return 0;
  memset(self->data + self->size, 0, place + count - self->size);
  if (bytes) memcpy(self->data + place, bytes, count);
  self->size = place + count;
  return place;
}

void wick_flat_put(wick_flat_writer *self, size_t place, uint64_t value, size_t width) {
  for (size_t i = 0; !self->is_full && i < width; i++)
    self->data[place + i] = (uint8_t)(value >> 8 * i);
}

void wick_flat_link(wick_flat_writer *self, size_t link, size_t target) {
  if (link != WICK_FLAT_UNLINKED) wick_flat_put(self, link, target - link, 4);
}

size_t wick_flat_add_table(wick_flat_writer *self, size_t link, size_t field_count) {
  size_t vtable_bytes = VTABLE_HEADER_BYTES + 2 * field_count;
  size_t table_bytes = SLOT_BYTES * (1 + field_count);
  size_t vtable = wick_flat_append(self, NULL, vtable_bytes, 2);
  size_t table = wick_flat_append(self, NULL, table_bytes, SLOT_BYTES);
  wick_flat_put(self, vtable, vtable_bytes, 2);
  wick_flat_put(self, vtable + 2, table_bytes, 2);
  wick_flat_put(self, table, table - vtable, 4);
  wick_flat_link(self, link, table);
  return table;
}

size_t wick_flat_add_field(wick_flat_writer *self, size_t table, size_t field) {
  if (self->is_full) return 0;
  size_t vtable = table - self->data[table];  // the distance is below 256
  size_t offset = SLOT_BYTES * (1 + field);
  wick_flat_put(self, vtable + VTABLE_HEADER_BYTES + 2 * field, offset, 2);
  return table + offset;
}

void wick_flat_add_scalar(wick_flat_writer *self, size_t table, size_t field, uint64_t bits) {
  wick_flat_put(self, wick_flat_add_field(self, table, field), bits, SLOT_BYTES);
}

// The count stands just before the items, which start at a multiple of 8.
size_t wick_flat_add_vector(wick_flat_writer *self, size_t link, size_t count, size_t item_size) {
  size_t items =
      wick_flat_append(self, NULL, SLOT_BYTES + count * item_size, SLOT_BYTES) + SLOT_BYTES;
  wick_flat_put(self, items - 4, count, 4);
  wick_flat_link(self, link, items - 4);
  return items;
}

void wick_flat_add_string(wick_flat_writer *self, size_t link, const char *text) {
  size_t length = strlen(text);
  wick_flat_add_vector(self, link, 0, 1);
  size_t start = wick_flat_append(self, text, length + 1, 1);
  wick_flat_put(self, start - 4, length, 4);
}
