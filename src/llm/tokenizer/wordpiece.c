// WordPiece: the longest token that fits, from left to right. A word that cannot be covered so is
// one unknown token.
#include "llm/tokenizer/parts.h"

static size_t count_characters(wick_bytes word) {
  size_t count = 0;
  for (size_t i = 0; i < word.size; i++) count += !wick_is_continuation(word.data[i]);
  return count;
}

// The tokens within a word lie under their prefix.
static int32_t match_within_word(const wick_tokenizer *self, wick_bytes word, size_t *at) {
  uint32_t node = 0;
  for (size_t i = 0; i < self->subword_prefix.size; i++) {
    node = wick_trie_child(&self->pieces, node, self->subword_prefix.data[i]);
    if (!node) return -1;
  }
  return wick_trie_match(&self->pieces, node, word, *at, at);
}

bool wick_wordpiece_encode(const wick_tokenizer *self, wick_bytes word, wick_tokens *ids) {
  size_t old_count = ids->count, at = 0;
  bool is_short = word.size <= self->longest_word || count_characters(word) <= self->longest_word;
  while (is_short && at < word.size) {
    int32_t id =
        at ? match_within_word(self, word, &at) : wick_trie_match(&self->pieces, 0, word, 0, &at);
    if (id < 0) break;
    if (!wick_tokens_push(ids, id)) return false;
  }
  if (at == word.size) return true;
  ids->count = old_count;
  return wick_tokens_push(ids, self->unknown);
}
