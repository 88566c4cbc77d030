// A flatbuffer's references point forward, so each table is followed by what it refers to.
#include "formats/ptd_writer.h"

#include <string.h>

// Each vtable has its own size, its table's size, and each field's place. The version, which is 0,
// is left out.
static const uint16_t vtables[] = {
    10, 12, 0, 4,  8,   // FlatTensor: version, segments, named_data
    8,  20, 4, 12,      // DataSegment: offset, size
    10, 16, 4, 8,  12,  // NamedData: key, segment_index, tensor_layout
    10, 16, 4, 8,  12,  // TensorLayout: scalar_type, sizes, dim_order
};
enum { ROOT_VTABLE = 48, SEGMENT_VTABLE = 58, ENTRY_VTABLE = 66, LAYOUT_VTABLE = 76 };
enum { HEADER_BYTES = 40, ROOT_AT = 88, SEGMENTS_AT = 100, MOST_ENTRY_BYTES = 168 };

typedef struct builder {
  uint8_t *bytes;
  size_t at;
} builder;

// Every field that is written takes a multiple of four bytes.
static void put(builder *self, uint64_t value) {
  for (int i = 0; i < 4; i++) self->bytes[self->at++] = (uint8_t)(value >> 8 * i);
}

static void put_long(builder *self, uint64_t value) {
  put(self, value);
  put(self, value >> 32);
}

// Starts a table or a vector with that word, and has the field at `from` refer to it.
static void begin(builder *self, size_t from, size_t word) {
  put(&(builder){self->bytes, from}, self->at - from);
  put(self, word);
}

// A table of three fields, which lie at the result and after it.
static size_t begin_table(builder *self, size_t from, size_t vtable) {
  begin(self, from, self->at - vtable);
  self->at += 12;
  return self->at - 12;
}

static void put_entry(builder *self, size_t from, const wick_ptd_entry *entry, size_t index) {
  size_t rank = (size_t)entry->tensor->rank, length = strlen(entry->key);
  size_t fields = begin_table(self, from, ENTRY_VTABLE);
  put(&(builder){self->bytes, fields + 4}, index);
  begin(self, fields, length);
  memcpy(self->bytes + self->at, entry->key, length);
  self->at += (length + 4) / 4 * 4;
  fields = begin_table(self, fields + 8, LAYOUT_VTABLE);
  self->bytes[fields] = (uint8_t)entry->tensor->dtype;
  begin(self, fields + 4, rank);
  for (size_t d = 0; d < rank; d++) put(self, (uint64_t)entry->tensor->sizes[d]);
  begin(self, fields + 8, rank);
  for (size_t d = 0; d < rank; d++) self->bytes[self->at + d] = (uint8_t)entry->order[d];
  self->at += (rank + 3) / 4 * 4;
}

wick_bytes wick_ptd_head(const wick_ptd_entry *entries, size_t count, size_t alignment,
                         wick_arena *arena) {
  uint64_t room = SEGMENTS_AT + 8, offset = 0, mask = alignment - 1;
  for (size_t i = 0; i < count; i++) room += MOST_ENTRY_BYTES + strlen(entries[i].key);
  builder self = {room <= INT32_MAX ? WICK_NEW(arena, uint8_t, (size_t)room) : NULL, ROOT_AT};
  if (!self.bytes) return (wick_bytes){0};
  memcpy(self.bytes + 4, "FT01FH01", 8);
  memcpy(self.bytes + ROOT_VTABLE, vtables, sizeof vtables);
  begin(&self, 0, ROOT_AT - ROOT_VTABLE);
  self.at = SEGMENTS_AT;
  begin(&self, ROOT_AT + 4, count);
  self.at += 4 * count;
  begin(&self, ROOT_AT + 8, count);
  size_t named = self.at;
  self.at += 4 * count;
  for (size_t i = 0; i < count; i++) {
    uint64_t bytes = (uint64_t)wick_tensor_bytes(entries[i].tensor);
    self.at |= 4;  // which aligns the two numbers
    begin(&self, SEGMENTS_AT + 4 + 4 * i, self.at - SEGMENT_VTABLE);
    put_long(&self, offset);
    put_long(&self, bytes);
    offset += (bytes + mask) & ~mask;
    put_entry(&self, named + 4 * i, &entries[i], i);
  }
  size_t size = self.at;
  self.at = 12;
  put(&self, HEADER_BYTES);
  put_long(&self, ROOT_VTABLE);  // where the flatbuffer's contents begin, and their size
  put_long(&self, size - ROOT_VTABLE);
  put_long(&self, (size + mask) & ~mask);  // the same for the segments
  put_long(&self, offset);
  return (wick_bytes){self.bytes, size};
}
