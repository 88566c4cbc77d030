#include "llm/control/token_trie.h"

#include <stdlib.h>

#include "llm/tokenizer/unicode.h"

typedef struct entry {
  uint64_t start;  // the first bytes, which settle most comparisons
  wick_bytes text;
  int32_t id;
} entry;

static int compare(const void *first, const void *second) {
  const entry *a = first, *b = second;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  size_t size = a->text.size, other = b->text.size;
  int order = memcmp(a->text.data, b->text.data, size < other ? size : other);
  return order ? order : (size > other) - (size < other);
}

static uint16_t plain_length(wick_bytes text) {
  size_t length = 0;
  for (size_t at = 0; at < text.size; length++) {
    wick_character character = wick_character_at(text, at);
    if (character.code < ' ' || character.code == '"' || character.code == '\\')
      return WICK_NOT_PLAIN;
    at += character.size;
  }
  return (uint16_t)length;
}

static size_t common_size(const entry *entries, size_t i) {
  size_t size = 0;
  while (i > 0 && size < entries[i - 1].text.size && size < entries[i].text.size &&
         entries[i - 1].text.data[size] == entries[i].text.data[size])
    size++;
  return size;
}

static bool build(wick_token_trie *self, entry *entries, size_t count) {
  qsort(entries, count, sizeof *entries, compare);
  size_t most = 0;
  for (size_t i = 0; i < count; i++) most += entries[i].text.size - common_size(entries, i);
  wick_token_node *nodes = self->nodes = calloc(most + 1, sizeof *nodes);
  self->ids = calloc(count + 1, sizeof *self->ids);
  if (!nodes || !self->ids || most >= UINT32_MAX) return false;
  for (size_t i = 0; i < count; i++) {
    self->ids[i] = entries[i].id;
    for (size_t at = common_size(entries, i); at < entries[i].text.size; at++)
      nodes[self->count++] =
          (wick_token_node){0, (uint32_t)i, (uint16_t)at, entries[i].text.data[at]};
  }
  nodes[self->count].first = (uint32_t)count;
  for (size_t i = self->count; i-- > 0;) {
    uint32_t next = (uint32_t)i + 1;
    while (nodes[next].depth > nodes[i].depth) next = nodes[next].skip;
    nodes[i].skip = next;
  }
  return true;
}

bool wick_token_tries_build(wick_token_tries *self, const wick_tokenizer *tokenizer,
                            size_t vocabulary) {
  entry *entries = calloc(vocabulary, sizeof *entries);  // the others fill it from the end
  self->lengths = calloc(vocabulary, sizeof *self->lengths);
  size_t plain_count = 0, other_count = 0;
  for (int32_t id = 0; entries && self->lengths && (size_t)id < vocabulary; id++) {
    entry each = {0, wick_token_bytes(tokenizer, id), id};
    self->lengths[id] = WICK_NOT_PLAIN;
    if (!each.text.size || each.text.size > WICK_MAX_TOKEN_BYTES ||
        wick_token_is_control(tokenizer, id))
      continue;
    for (size_t at = 0; at < sizeof each.start; at++)
      each.start = each.start << 8 | (at < each.text.size ? each.text.data[at] : 0);
    if (each.text.size > self->longest) self->longest = each.text.size;
    self->lengths[id] = plain_length(each.text);
    entries[self->lengths[id] == WICK_NOT_PLAIN ? vocabulary - ++other_count : plain_count++] =
        each;
  }
  bool is_built = entries && self->lengths && build(&self->plain, entries, plain_count) &&
                  build(&self->other, entries + vocabulary - other_count, other_count);
  free(entries);
  if (!is_built) wick_token_tries_free(self);
  return is_built;
}

void wick_token_tries_free(wick_token_tries *self) {
  free(self->plain.nodes);
  free(self->plain.ids);
  free(self->other.nodes);
  free(self->other.ids);
  free(self->lengths);
  *self = (wick_token_tries){0};
}
