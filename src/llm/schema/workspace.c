#include "llm/schema/workspace.h"

#include "base/table.h"

bool wick_work_spend(wick_workspace *self, size_t steps) {
  self->steps += steps;
  if (self->steps > WICK_SCHEMA_STEPS)
    WICK_WORK_FAIL(self, WICK_BAD_ARGUMENT,
                   "the schema is too complex: compiling it takes more than %d steps",
                   WICK_SCHEMA_STEPS);
  return wick_work_is_ok(self);
}

void *wick_work_array(wick_workspace *self, size_t count, size_t item_size) {
  self->bytes += count * item_size;
  if (self->bytes > WICK_SCHEMA_MEMORY)
    WICK_WORK_FAIL(self, WICK_BAD_ARGUMENT,
                   "the schema is too complex: compiling it takes more than %d MiB",
                   WICK_SCHEMA_MEMORY >> 20);
  if (!wick_work_is_ok(self)) return NULL;
  void *items = wick_arena_array(self->arena, count ? count : 1, item_size);
  if (!items) WICK_WORK_FAIL(self, WICK_OUT_OF_MEMORY, "out of memory");
  return items;
}

void wick_list_add(wick_workspace *work, wick_list *list, const void *item) {
  if (!item) return;
  if ((list->count & (list->count - 1)) == 0) {
    void **items = WICK_WORK_NEW(work, void *, list->count ? 2 * list->count : 1);
    if (!items) return;
    for (size_t i = 0; i < list->count; i++) items[i] = list->items[i];
    list->items = items;
  }
  list->items[list->count++] = (void *)item;
}

static uint64_t hash_of(wick_bytes key) {
  uint64_t hash = key.size;
  for (size_t at = 0; at < key.size; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, key.data + at, key.size - at < sizeof word ? key.size - at : sizeof word);
    hash = wick_mix(hash ^ word);
  }
  return hash;
}

// Each probe is a step, so keys that were chosen to collide only use up the allowance.
static wick_interned **find_slot(wick_workspace *work, const wick_interner *interner,
                                 wick_bytes key, uint64_t hash) {
  for (size_t i = (size_t)hash; wick_work_spend(work, 1 + key.size / 64); i++) {
    wick_interned **slot = &interner->slots[i & (interner->slot_count - 1)];
    if (!*slot || ((*slot)->hash == hash && wick_bytes_equal((*slot)->key, key))) return slot;
  }
  return NULL;
}

static bool make_room(wick_workspace *work, wick_interner *interner) {
  if (2 * interner->records.count < interner->slot_count) return true;
  interner->slot_count = interner->slot_count ? 2 * interner->slot_count : 8;
  interner->slots = WICK_WORK_NEW(work, wick_interned *, interner->slot_count);
  for (size_t i = 0; interner->slots && i < interner->records.count; i++) {
    wick_interned *record = interner->records.items[i];
    wick_interned **slot = find_slot(work, interner, record->key, record->hash);
    if (slot) *slot = record;
  }
  return interner->slots != NULL;
}

void *wick_intern(wick_workspace *work, wick_interner *interner, const void *key, size_t key_size,
                  size_t record_size, bool *is_new) {
  if (is_new) *is_new = false;
  if (!wick_work_is_ok(work) || !make_room(work, interner)) return NULL;
  wick_bytes given = {key, key_size};
  uint64_t hash = hash_of(given);
  wick_interned **slot = find_slot(work, interner, given, hash);
  if (!slot || *slot) return slot ? *slot : NULL;
  wick_interned *record = wick_work_array(work, 1, record_size + key_size);
  if (!record) return NULL;
  uint8_t *copy = (uint8_t *)record + record_size;
  if (key_size) memcpy(copy, key, key_size);
  *record = (wick_interned){{copy, key_size}, hash, interner->records.count};
  wick_list_add(work, &interner->records, record);
  if (is_new) *is_new = true;
  return *slot = record;
}
