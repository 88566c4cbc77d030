// A trie of token names, which finds those that a text begins with.
#ifndef WICK_LLM_TOKENIZER_TRIE_H
#define WICK_LLM_TOKENIZER_TRIE_H

#include "base/memory.h"
#include "llm/tokenizer/buffer.h"

typedef struct wick_trie_entry {
  const uint8_t *name;
  uint32_t size;
  int32_t id;
} wick_trie_entry;

// A node's children lie side by side, in the order of their bytes.
typedef struct wick_trie_node {
  int32_t id;  // of the name that ends here, or -1
  uint32_t first_child;
  uint16_t child_count;
  uint8_t byte;
} wick_trie_node;

// Node 0 is the root. As it is no child, 0 also stands for none. A zeroed trie is empty.
typedef struct wick_trie {
  const wick_trie_node *nodes;
  uint16_t root_children[256];
} wick_trie;

// `entries` holds wick_trie_entry, and is used up. Of two tokens with one name the first is kept.
// False when memory runs out.
bool wick_trie_build(wick_trie *trie, wick_arena *arena, wick_buffer *entries);

static inline uint32_t wick_trie_child(const wick_trie *trie, uint32_t node, uint8_t byte) {
  if (!node) return trie->root_children[byte];
  uint32_t at = trie->nodes[node].first_child;
  for (uint32_t count = trie->nodes[node].child_count; count > 1; count -= count / 2) {
    if (trie->nodes[at + count / 2].byte <= byte) at += count / 2;
  }
  return trie->nodes[at].byte == byte ? at : 0;
}

// The token with the longest name that goes on from `node` with the text at `at`, and where that
// ends, or -1.
static inline int32_t wick_trie_match(const wick_trie *trie, uint32_t node, wick_bytes text,
                                      size_t at, size_t *end) {
  int32_t found = -1;
  while (at < text.size && (node = wick_trie_child(trie, node, text.data[at++])) != 0) {
    if (trie->nodes[node].id < 0) continue;
    found = trie->nodes[node].id;
    *end = at;
  }
  return found;
}

#endif
