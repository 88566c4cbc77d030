#include "formats/flat.h"

#include <string.h>

enum { OFFSET_SIZE = 4, ITEMS_PER_BYTE = 4 };

uint64_t wick_read_le(const uint8_t *at, size_t size) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; i++) value |= (uint64_t)at[i] << 8 * i;
  return value;
}

bool wick_bytes_slice(wick_bytes whole, uint64_t offset, uint64_t size, wick_bytes *part) {
  if (offset > whole.size || size > whole.size - offset) return false;
  *part = (wick_bytes){offset ? whole.data + offset : whole.data, (size_t)size};
  return true;
}

bool wick_bytes_have(wick_bytes bytes, size_t offset, const char *magic) {
  return bytes.size >= offset + 4 && memcmp(bytes.data + offset, magic, 4) == 0;
}

static bool require(wick_flat *flat, bool condition) {
  if (!condition) flat->is_damaged = true;
  return !flat->is_damaged;
}

static bool holds(wick_flat *flat, uint64_t at, uint64_t size) {
  return require(flat, at <= flat->bytes.size && size <= flat->bytes.size - at);
}

// A compiler makes one load of each of these cases.
static inline uint64_t read_at(wick_flat *flat, uint64_t at, size_t size) {
  if (!holds(flat, at, size)) return 0;
  const uint8_t *b = flat->bytes.data + at;
  if (!WICK_DEVICE && size == 2) return (uint32_t)(b[0] | b[1] << 8);
  if (!WICK_DEVICE && size == 4)
    return (uint32_t)(b[0] | b[1] << 8 | b[2] << 16) | (uint32_t)b[3] << 24;
  return wick_read_le(b, size);
}

// Where the offset at `at` points, or 0.
static size_t follow(wick_flat *flat, size_t at) {
  uint64_t distance = read_at(flat, at, OFFSET_SIZE);
  bool is_sound = require(flat, distance >= OFFSET_SIZE) && holds(flat, at + distance, OFFSET_SIZE);
  return is_sound ? (size_t)(at + distance) : 0;
}

wick_flat_table wick_flat_open(wick_flat *flat, wick_bytes bytes) {
  *flat = (wick_flat){.bytes = bytes, .items_left = ITEMS_PER_BYTE * (uint64_t)bytes.size};
  return (wick_flat_table){flat, follow(flat, 0)};
}

uint64_t wick_flat_items_opened(const wick_flat *flat) {
  return ITEMS_PER_BYTE * (uint64_t)flat->bytes.size - flat->items_left;
}

// Where a field lies, or 0.
static size_t field_at(wick_flat_table table, int field) {
  if (!table.at) return 0;
  uint64_t vtable = table.at - (uint64_t)(int32_t)read_at(table.flat, table.at, OFFSET_SIZE);
  uint64_t entry = 4 + 2 * (uint64_t)field;
  if (entry + 2 > read_at(table.flat, vtable, 2)) return 0;
  uint64_t offset = read_at(table.flat, vtable + entry, 2);
  return offset && holds(table.flat, table.at, offset) ? (size_t)(table.at + offset) : 0;
}

uint64_t wick_flat_uint(wick_flat_table table, int field, size_t size) {
  size_t at = field_at(table, field);
  return at ? read_at(table.flat, at, size) : 0;
}

bool wick_flat_has(wick_flat_table table, int field) { return field_at(table, field) != 0; }

float wick_flat_float(wick_flat_table table, int field) {
  union {
    uint32_t bits;
    float value;
  } number = {(uint32_t)wick_flat_uint(table, field, 4)};
  return number.value;
}

double wick_flat_double(wick_flat_table table, int field) {
  union {
    uint64_t bits;
    double value;
  } number = {wick_flat_uint(table, field, 8)};
  return number.value;
}

wick_flat_table wick_flat_child(wick_flat_table table, int field) {
  size_t at = field_at(table, field);
  return (wick_flat_table){table.flat, at ? follow(table.flat, at) : 0};
}

// A vector or a string is found as a table is, and `start` is that table.
static wick_flat_vector locate_vector(wick_flat_table start, size_t item_size) {
  wick_flat_vector vector = {.flat = start.flat, .item_size = item_size};
  uint64_t count = start.at ? read_at(start.flat, start.at, OFFSET_SIZE) : 0;
  if (start.at && holds(start.flat, start.at + OFFSET_SIZE, count * item_size)) {
    vector.at = start.at + OFFSET_SIZE;
    vector.count = (size_t)count;
  }
  return vector;
}

static wick_flat_vector open_vector(wick_flat_table start, size_t item_size) {
  wick_flat_vector vector = locate_vector(start, item_size);
  if (!require(start.flat, vector.count <= start.flat->items_left)) vector.at = vector.count = 0;
  start.flat->items_left -= vector.count;
  return vector;
}

wick_flat_vector wick_flat_scalars(wick_flat_table table, int field, size_t item_size) {
  return open_vector(wick_flat_child(table, field), item_size);
}

wick_flat_vector wick_flat_tables(wick_flat_table table, int field) {
  return wick_flat_scalars(table, field, OFFSET_SIZE);
}

static const char *open_string(wick_flat_table start) {
  wick_flat_vector text = open_vector(start, 1);
  if (!text.at || !require(start.flat, read_at(start.flat, text.at + text.count, 1) == 0))
    return "";
  return (const char *)start.flat->bytes.data + text.at;
}

const char *wick_flat_string(wick_flat_table table, int field) {
  return open_string(wick_flat_child(table, field));
}

wick_bytes wick_flat_bytes(wick_flat_table table, int field) {
  wick_flat_vector vector = locate_vector(wick_flat_child(table, field), 1);
  return (wick_bytes){table.flat->bytes.data + vector.at, vector.count};
}

uint64_t wick_flat_uint_at(wick_flat_vector vector, uint64_t index) {
  if (!require(vector.flat, index < vector.count)) return 0;
  return read_at(vector.flat, vector.at + index * vector.item_size, vector.item_size);
}

wick_flat_table wick_flat_table_at(wick_flat_vector vector, uint64_t index) {
  if (!require(vector.flat, index < vector.count)) return (wick_flat_table){vector.flat, 0};
  return (wick_flat_table){vector.flat,
                           follow(vector.flat, vector.at + (size_t)index * OFFSET_SIZE)};
}

const char *wick_flat_string_at(wick_flat_vector vector, uint64_t index) {
  return open_string(wick_flat_table_at(vector, index));
}
