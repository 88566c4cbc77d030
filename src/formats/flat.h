// A bounds-checked reader of FlatBuffers. A read outside the buffer marks it as damaged and gives
// an absent or zero result, so callers read on and check once.
#ifndef WICK_FORMATS_FLAT_H
#define WICK_FORMATS_FLAT_H

#include "base/platform.h"

typedef struct wick_flat {
  wick_bytes bytes;
  bool is_damaged;
  // Many tables may point at one long vector. Counting the items opened keeps the reader's time
  // and memory in proportion to the file.
  uint64_t items_left;
} wick_flat;

typedef struct wick_flat_table {
  wick_flat *flat;
  size_t at;  // 0 when absent; every field of an absent table is absent
} wick_flat_table;

typedef struct wick_flat_vector {
  wick_flat *flat;
  size_t at, count, item_size;
} wick_flat_vector;

// A little-endian integer of 1 to 8 bytes, at any alignment.
uint64_t wick_read_le(const uint8_t *at, size_t size);

// The part of `whole` at `offset`, if it lies inside.
bool wick_bytes_slice(wick_bytes whole, uint64_t offset, uint64_t size, wick_bytes *part);

// Whether the four characters of `magic` stand at `offset`.
bool wick_bytes_have(wick_bytes bytes, size_t offset, const char *magic);

wick_flat_table wick_flat_open(wick_flat *flat, wick_bytes bytes);
uint64_t wick_flat_items_opened(const wick_flat *flat);

// Fields are numbered in the schema's order, and a union takes two: its tag, then its table.
// An absent scalar is read as 0; where the schema has another default, ask whether it is there.
bool wick_flat_has(wick_flat_table table, int field);
uint64_t wick_flat_uint(wick_flat_table table, int field, size_t size);
float wick_flat_float(wick_flat_table table, int field);
double wick_flat_double(wick_flat_table table, int field);
wick_flat_table wick_flat_child(wick_flat_table table, int field);
const char *wick_flat_string(wick_flat_table table, int field);  // "" when absent
wick_bytes wick_flat_bytes(wick_flat_table table, int field);
wick_flat_vector wick_flat_scalars(wick_flat_table table, int field, size_t item_size);
wick_flat_vector wick_flat_tables(wick_flat_table table, int field);

uint64_t wick_flat_uint_at(wick_flat_vector vector, uint64_t index);
wick_flat_table wick_flat_table_at(wick_flat_vector vector, uint64_t index);
const char *wick_flat_string_at(wick_flat_vector vector, uint64_t index);

#endif
