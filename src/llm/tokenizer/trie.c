// Builds a trie by a radix sort of the names, from their first byte on.
#include "llm/tokenizer/trie.h"

// The entries that lead through a node, whose names agree in their first `depth` bytes.
typedef struct branch {
  uint32_t node, depth, begin, end;
} branch;

// A name that ends here comes first.
static unsigned key_of(const wick_trie_entry *entry, uint32_t depth) {
  return depth < entry->size ? entry->name[depth] + 1u : 0;
}

// Both sorts are stable.
static void sort_entries(wick_trie_entry *entries, uint32_t count, uint32_t depth,
                         wick_trie_entry *spare) {
  enum { FEW = 24 };
  if (count <= FEW) {
    for (uint32_t i = 1; i < count; i++) {
      wick_trie_entry entry = entries[i];
      uint32_t at = i;
      for (; at && key_of(&entries[at - 1], depth) > key_of(&entry, depth); at--)
        entries[at] = entries[at - 1];
      entries[at] = entry;
    }
    return;
  }
  uint32_t starts[258] = {0};
  for (uint32_t i = 0; i < count; i++) starts[key_of(&entries[i], depth) + 1]++;
  for (size_t i = 1; i < WICK_COUNT(starts); i++) starts[i] += starts[i - 1];
  for (uint32_t i = 0; i < count; i++) spare[starts[key_of(&entries[i], depth)]++] = entries[i];
  memcpy(entries, spare, count * sizeof *entries);
}

static void add_children(const wick_trie_entry *entries, branch parent, wick_buffer *nodes,
                         wick_buffer *pending) {
  for (uint32_t begin = parent.begin, end = begin; begin < parent.end; begin = end) {
    unsigned key = key_of(&entries[begin], parent.depth);
    while (end < parent.end && key_of(&entries[end], parent.depth) == key) end++;
    wick_trie_node *node = (wick_trie_node *)nodes->data + parent.node;
    if (!key) {
      node->id = entries[begin].id;
      continue;
    }
    branch child = {(uint32_t)(nodes->size / sizeof *node), parent.depth + 1, begin, end};
    if (!node->child_count++) node->first_child = child.node;
    WICK_BUFFER_PUSH(nodes, &((wick_trie_node){.id = -1, .byte = (uint8_t)(key - 1)}));
    WICK_BUFFER_PUSH(pending, &child);
  }
}

bool wick_trie_build(wick_trie *trie, wick_arena *arena, wick_buffer *entries) {
  wick_buffer nodes = {0}, pending = {0};
  wick_trie_entry *spare = wick_buffer_reserve(entries, entries->size);
  wick_trie_entry *items = (wick_trie_entry *)entries->data;
  WICK_BUFFER_PUSH(&nodes, &((wick_trie_node){.id = -1}));
  WICK_BUFFER_PUSH(&pending, &((branch){.end = (uint32_t)(entries->size / sizeof *items)}));
  while (spare && pending.size && !pending.has_failed && !nodes.has_failed) {
    pending.size -= sizeof(branch);
    branch next = ((branch *)pending.data)[pending.size / sizeof next];
    sort_entries(items + next.begin, next.end - next.begin, next.depth, spare);
    add_children(items, next, &nodes, &pending);
  }
  bool is_built = spare && !pending.has_failed && !nodes.has_failed;
  wick_trie_node *kept =
      is_built ? WICK_NEW(arena, wick_trie_node, nodes.size / sizeof *kept) : NULL;
  if (kept) {
    trie->nodes = memcpy(kept, nodes.data, nodes.size);
    for (uint16_t i = 1; i <= kept->child_count; i++) trie->root_children[kept[i].byte] = i;
  }
  wick_buffer_free(&nodes);
  wick_buffer_free(&pending);
  wick_buffer_free(entries);
  return kept != NULL;
}
