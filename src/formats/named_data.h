// Weights that are found by name: in a .pte file's own table, or in .ptd files.
#ifndef WICK_FORMATS_NAMED_DATA_H
#define WICK_FORMATS_NAMED_DATA_H

#include "base/table.h"
#include "formats/reader.h"

typedef struct wick_named_entry {
  const char *key;
  wick_bytes bytes;
  wick_tensor *layout;  // NULL if the file gives none
  int32_t same_hash;    // the entry before it whose key has the same hash, or -1
} wick_named_entry;

// One file's entries, and those of the files to search after it.
typedef struct wick_named_data {
  const struct wick_named_data *next;
  wick_named_entry *entries;
  size_t count;
  wick_table by_hash;
} wick_named_data;

// Where a weight is: bytes in the file, not yet checked against their use, or the key of named
// data.
typedef struct wick_stored {
  wick_bytes bytes;
  const char *key;
} wick_stored;

// Reads a .pte file's NamedData tables, whose segments are the reader's.
wick_status wick_named_data_read(wick_reader *reader, wick_flat_vector tables,
                                 wick_named_data *data);

static inline bool wick_is_ptd(wick_bytes file) { return wick_bytes_have(file, 4, "FT01"); }

// Reads a .ptd file into the head of `*chain`. A key that an earlier file has too is an error.
wick_status wick_ptd_read(wick_bytes file, wick_arena *arena, const wick_named_data **chain,
                          wick_error *error);

// NULL if no file has the key. `data` may be NULL.
const wick_named_entry *wick_named_data_find(const wick_named_data *data, const char *key);

#endif
