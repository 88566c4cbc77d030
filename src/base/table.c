#include "base/table.h"

typedef struct wick_table_entry {
  uint64_t key;
  int32_t value;
  bool is_used;
} wick_table_entry;

bool wick_table_init(wick_table *table, wick_arena *arena, size_t capacity) {
  if (capacity > SIZE_MAX / 4) return false;
  size_t slots = 2;
  while (slots <= capacity + capacity / 2) slots *= 2;
  *table = (wick_table){WICK_NEW(arena, wick_table_entry, slots), slots - 1};
  return table->entries != NULL;
}

static wick_table_entry *find_entry(const wick_table *table, uint64_t key) {
  // The address stands in for a secret, so that a file cannot choose keys that collide.
  size_t at = (size_t)wick_mix(key + (uintptr_t)table->entries) & table->mask;
  while (table->entries[at].is_used && table->entries[at].key != key) at = (at + 1) & table->mask;
  return &table->entries[at];
}

int32_t wick_table_get(const wick_table *table, uint64_t key) {
  const wick_table_entry *entry = find_entry(table, key);
  return entry->is_used ? entry->value : -1;
}

void wick_table_set(wick_table *table, uint64_t key, int32_t value) {
  *find_entry(table, key) = (wick_table_entry){key, value, true};
}

uint64_t wick_hash_text(const char *text) {
  uint64_t hash = 0xCBF29CE484222325u;  // FNV-1a
  for (; *text; text++) hash = (hash ^ (unsigned char)*text) * 0x100000001B3u;
  return hash;
}
