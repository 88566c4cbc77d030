#include "llm/tokenizer/vocabulary.h"

#include "llm/tokenizer/tokenizer.h"

wick_bytes wick_bytes_keep(wick_arena *arena, wick_bytes bytes) {
  uint8_t *copy = WICK_NEW(arena, uint8_t, bytes.size + 1);
  if (copy && bytes.size) memcpy(copy, bytes.data, bytes.size);
  return (wick_bytes){copy, bytes.size};
}

// Names with one hash take the keys after it in turn.
static int32_t probe_name(const wick_vocabulary *self, wick_bytes name, uint64_t *key) {
  uint64_t hash = self->seed + name.size;
  for (size_t at = 0; at < name.size; at += 8) {
    uint64_t word = 0;
    for (size_t i = at; i < name.size && i < at + 8; i++) word = word << 8 | name.data[i];
    hash = wick_mix(hash) ^ word;
  }
  for (*key = hash;; ++*key) {
    int32_t id = wick_table_get(&self->ids, *key);
    if (id < 0 || wick_bytes_equal(self->tokens[id].name, name)) return id;
  }
}

static wick_status make_room(wick_vocabulary *self, size_t size, size_t spare, wick_error *error) {
  WICK_CHECK(error, size <= WICK_MAX_TOKENS, WICK_UNSUPPORTED,
             "the vocabulary has %zu ids, and at most %d are supported", size, WICK_MAX_TOKENS);
  size_t capacity = (size_t)wick_min((int64_t)(size + spare), WICK_MAX_TOKENS);
  wick_token *tokens = WICK_NEW(self->arena, wick_token, capacity);
  WICK_CHECK_MEMORY(error, tokens && wick_table_init(&self->ids, self->arena, capacity));
  if (self->size) memcpy(tokens, self->tokens, (size_t)self->size * sizeof *tokens);
  self->tokens = tokens;
  self->capacity = (int32_t)capacity;
  for (int32_t id = 0; id < self->size; id++) {
    if (!tokens[id].name.data) continue;
    uint64_t key = 0;
    probe_name(self, tokens[id].name, &key);
    wick_table_set(&self->ids, key, id);
  }
  return WICK_OK;
}

wick_status wick_vocabulary_init(wick_vocabulary *self, wick_arena *arena, size_t size,
                                 wick_error *error) {
  *self = (wick_vocabulary){.arena = arena, .seed = wick_unforeseen(self)};
  return make_room(self, size, size / 16, error);  // for added tokens
}

// Sets `*twin` to the token that had this name, or -1.
static wick_status put_token(wick_vocabulary *self, wick_token token, int64_t id, int32_t *twin,
                             wick_error *error) {
  wick_bytes name = token.name;
  WICK_CHECK(error, name.size <= WICK_MAX_TOKEN_BYTES, WICK_UNSUPPORTED,
             "token %" PRId64 " has %zu bytes, and at most %d are supported", id, name.size,
             WICK_MAX_TOKEN_BYTES);
  if (id >= self->capacity) WICK_TRY(make_room(self, (size_t)id + 1, (size_t)id, error));
  WICK_CHECK(error, !self->tokens[id].name.data, WICK_BAD_FILE, "two tokens have id %" PRId64, id);
  uint64_t key = 0;
  *twin = probe_name(self, name, &key);
  token.name = token.text = wick_bytes_keep(self->arena, name);
  WICK_CHECK_MEMORY(error, token.name.data);
  self->tokens[id] = token;
  wick_table_set(&self->ids, key, (int32_t)id);
  if (id >= self->size) self->size = (int32_t)id + 1;
  if (name.size > self->longest_name) self->longest_name = name.size;
  for (size_t i = 1; i < name.size; i++)
    self->neighbours[name.data[i - 1]][name.data[i] / 8] |= 1 << name.data[i] % 8;
  return WICK_OK;
}

wick_status wick_vocabulary_add(wick_vocabulary *self, wick_bytes name, int64_t id, unsigned flags,
                                wick_error *error) {
  int32_t twin = -1;
  wick_token token = {.name = name, .flags = (uint8_t)flags};
  WICK_TRY(put_token(self, token, id, &twin, error));
  WICK_CHECK(error, twin < 0, WICK_BAD_FILE, "the token \"%.*s\" is listed twice",
             WICK_SHOWN(name));
  return WICK_OK;
}

wick_status wick_vocabulary_append(wick_vocabulary *self, wick_bytes name, unsigned flags,
                                   wick_error *error) {
  int32_t twin = -1;
  wick_token token = {.name = name, .flags = (uint8_t)flags};
  WICK_TRY(put_token(self, token, self->size, &twin, error));
  if (twin >= 0) self->tokens[twin].flags = 0;
  return WICK_OK;
}

int32_t wick_vocabulary_find(const wick_vocabulary *self, wick_bytes name) {
  uint64_t key = 0;
  return name.size > self->longest_name ? -1 : probe_name(self, name, &key);
}

int32_t wick_vocabulary_piece(const wick_vocabulary *self, wick_bytes name) {
  int32_t id = wick_vocabulary_find(self, name);
  unsigned flags = id < 0 ? 0 : self->tokens[id].flags;
  return flags & WICK_TOKEN_PIECE && !(flags & WICK_TOKEN_CONTROL) ? id : -1;
}

int wick_fallback_byte(wick_bytes name) {
  static const char digits[] = "0123456789ABCDEF";
  if (name.size != 6 || memcmp(name.data, "<0x", 3) != 0 || name.data[5] != '>') return -1;
  const char *high = memchr(digits, name.data[3], sizeof digits - 1);
  const char *low = memchr(digits, name.data[4], sizeof digits - 1);
  return high && low ? (int)((high - digits) * 16 + (low - digits)) : -1;
}
