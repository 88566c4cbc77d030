// The tokens that give text, as prefix trees that are walked by going through an array.
#ifndef WICK_LLM_CONTROL_TOKEN_TRIE_H
#define WICK_LLM_CONTROL_TOKEN_TRIE_H

#include "llm/tokenizer/tokenizer.h"

#define WICK_NOT_PLAIN UINT16_MAX

// In depth-first order. One more node follows the last.
typedef struct wick_token_node {
  uint32_t skip;   // the node after its descendants
  uint32_t first;  // the ids from here to the next node's `first` end at this node
  uint16_t depth;  // how many bytes come before its own
  uint8_t byte;
} wick_token_node;

typedef struct wick_token_trie {
  wick_token_node *nodes;
  size_t count;
  int32_t *ids;
} wick_token_trie;

// A plain token is whole characters that need no escape in a JSON string. Nearly all tokens are,
// and inside a string only their length counts. It starts zeroed.
typedef struct wick_token_tries {
  wick_token_trie plain, other;
  uint16_t *lengths;  // in characters, for each id; WICK_NOT_PLAIN for the others
  size_t longest;     // in bytes
} wick_token_tries;

// Of the ids below `vocabulary`. False, with nothing kept, when memory runs out.
bool wick_token_tries_build(wick_token_tries *tries, const wick_tokenizer *tokenizer,
                            size_t vocabulary);
void wick_token_tries_free(wick_token_tries *tries);

#endif
