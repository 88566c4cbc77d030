#include "formats/named_data.h"

#include <string.h>

enum { ENTRY_KEY, ENTRY_SEGMENT, ENTRY_LAYOUT };
enum { PTD_VERSION, PTD_SEGMENTS, PTD_NAMED_DATA };
enum { PTD_SEGMENT_BASE_AT = 32, PTD_SEGMENT_SIZE_AT = 40, PTD_HEADER_END = 48 };

// ExecuTorch 0.6 wrote other tables under the same identifier and version. Its tensors stand where
// the named data is now, and lie at offsets in shared segments.
enum { OLD_PTD_SEGMENTS = 3 };
enum { OLD_ENTRY_LAYOUT = 1, OLD_ENTRY_SEGMENT = 4, OLD_ENTRY_OFFSET };

// A dtype, sizes and a dim order, in three fields from `first` on.
static wick_status read_layout(wick_reader *reader, wick_flat_table table, int first,
                               wick_named_entry *entry) {
  int order[WICK_MAX_RANK];
  WICK_READER_NEW(reader, entry->layout, wick_tensor, 1);
  return wick_reader_layout(reader, (int8_t)wick_flat_uint(table, first, 1),
                            wick_flat_scalars(table, first + 1, 4),
                            wick_flat_scalars(table, first + 2, 1), entry->layout, order);
}

typedef wick_status entry_reader(wick_reader *reader, wick_flat_table table,
                                 wick_named_entry *entry);

static wick_status read_pte_entry(wick_reader *reader, wick_flat_table table,
                                  wick_named_entry *entry) {
  return wick_reader_segment(reader, wick_flat_uint(table, ENTRY_SEGMENT, 4), &entry->bytes);
}

static wick_status read_ptd_entry(wick_reader *reader, wick_flat_table table,
                                  wick_named_entry *entry) {
  WICK_TRY(read_pte_entry(reader, table, entry));
  wick_flat_table layout = wick_flat_child(table, ENTRY_LAYOUT);
  return layout.at ? read_layout(reader, layout, 0, entry) : WICK_OK;
}

static wick_status read_old_ptd_entry(wick_reader *reader, wick_flat_table table,
                                      wick_named_entry *entry) {
  wick_bytes segment;
  WICK_TRY(read_layout(reader, table, OLD_ENTRY_LAYOUT, entry));
  WICK_TRY(wick_reader_segment(reader, wick_flat_uint(table, OLD_ENTRY_SEGMENT, 4), &segment));
  WICK_EXPECT(reader,
              wick_bytes_slice(segment, wick_flat_uint(table, OLD_ENTRY_OFFSET, 8),
                               (uint64_t)wick_tensor_bytes(entry->layout), &entry->bytes),
              "\"%.200s\" lies outside its segment", entry->key);
  return WICK_OK;
}

static wick_status read_entries(wick_reader *reader, wick_flat_vector tables, entry_reader *read,
                                wick_named_data *data) {
  *data = (wick_named_data){.count = tables.count};
  WICK_READER_NEW(reader, data->entries, wick_named_entry, tables.count);
  if (!wick_table_init(&data->by_hash, reader->arena, tables.count))
    return wick_memory_failure(reader->arena->memory, reader->error);
  for (size_t i = 0; i < tables.count; i++) {
    wick_flat_table table = wick_flat_table_at(tables, i);
    wick_named_entry *entry = &data->entries[i];
    entry->key = wick_flat_string(table, ENTRY_KEY);
    WICK_TRY(read(reader, table, entry));
    uint64_t hash = wick_hash_text(entry->key);
    entry->same_hash = wick_table_get(&data->by_hash, hash);
    wick_table_set(&data->by_hash, hash, (int32_t)i);
  }
  return wick_reader_status(reader);
}

wick_status wick_named_data_read(wick_reader *reader, wick_flat_vector tables,
                                 wick_named_data *data) {
  return read_entries(reader, tables, read_pte_entry, data);
}

wick_status wick_ptd_read(wick_bytes file, wick_arena *arena, const wick_named_data **chain,
                          wick_error *error) {
  wick_reader reader = {.arena = arena, .error = error};
  WICK_CHECK(error, wick_is_ptd(file) && wick_bytes_have(file, 8, "FH01"), WICK_BAD_FILE,
             "this is not a .ptd file of external weights");
  WICK_TRY(wick_reader_need(&reader, file, 0, PTD_HEADER_END));
  uint64_t base = wick_read_le(file.data + PTD_SEGMENT_BASE_AT, 8);
  uint64_t size = wick_read_le(file.data + PTD_SEGMENT_SIZE_AT, 8);
  if (size) WICK_TRY(wick_reader_need(&reader, file, base, size));
  wick_bytes_slice(file, size ? base : 0, size, &reader.segment_data);

  wick_named_data *data = NULL;
  WICK_READER_NEW(&reader, data, wick_named_data, 1);
  wick_flat_table root = wick_flat_open(&reader.flat, file);
  bool is_old = wick_flat_child(root, OLD_PTD_SEGMENTS).at != 0;
  reader.segments = wick_flat_tables(root, is_old ? OLD_PTD_SEGMENTS : PTD_SEGMENTS);
  WICK_TRY(read_entries(&reader, wick_flat_tables(root, PTD_NAMED_DATA),
                        is_old ? read_old_ptd_entry : read_ptd_entry, data));
  for (size_t i = 0; i < data->count; i++) {
    WICK_CHECK(error, !wick_named_data_find(*chain, data->entries[i].key), WICK_BAD_ARGUMENT,
               "\"%.200s\" is in an earlier .ptd file too", data->entries[i].key);
  }
  data->next = *chain;
  *chain = data;
  return WICK_OK;
}

const wick_named_entry *wick_named_data_find(const wick_named_data *data, const char *key) {
  for (uint64_t hash = wick_hash_text(key); data; data = data->next) {
    for (int32_t i = wick_table_get(&data->by_hash, hash); i >= 0; i = data->entries[i].same_hash) {
      if (strcmp(data->entries[i].key, key) == 0) return &data->entries[i];
    }
  }
  return NULL;
}
