// Unigram: of all ways to cut a word into tokens, the one whose scores have the highest sum, by
// Viterbi's algorithm.
#include <math.h>

#include "llm/tokenizer/parts.h"

// The best way to a place in the word, by its last token.
typedef struct path {
  double score;
  int32_t id;     // -1 for an unknown character
  uint32_t size;  // of that token; 0 until there is a way
} path;

// Rounding decides between equal sums, and SentencePiece keeps them as floats.
static double rounded(const wick_tokenizer *self, double score) {
  return self->kind == WICK_TOKENIZER_SENTENCEPIECE ? (double)(float)score : score;
}

static void offer_token(const wick_tokenizer *self, path *paths, size_t begin, size_t end,
                        int32_t id) {
  double score = id < 0 ? self->unknown_score : self->vocabulary.tokens[id].score;
  score = rounded(self, paths[begin].score + rounded(self, score));
  if (!paths[end].size || score > paths[end].score)
    paths[end] = (path){score, id, (uint32_t)(end - begin)};
}

// To keep its floats precise, SentencePiece counts from 0 again whenever a sum grows large.
static void restart_scores(const wick_tokenizer *self, path *paths, size_t count) {
  enum { LARGEST_SUM = 100000 };
  double origin = paths[0].score;
  if (self->kind != WICK_TOKENIZER_SENTENCEPIECE || fabs(origin) <= LARGEST_SUM) return;
  for (size_t i = 0; i < count; i++) paths[i].score = rounded(self, paths[i].score - origin);
}

static void find_paths(const wick_tokenizer *self, wick_bytes word, path *paths) {
  const wick_trie *trie = &self->pieces;
  for (size_t begin = 0, next = 0, reach = 0; begin < word.size; begin = next) {
    for (next++; next < word.size && wick_is_continuation(word.data[next]);) next++;
    if (reach < begin) reach = begin;
    restart_scores(self, paths + begin, reach - begin + 1);
    bool is_known = false;
    uint32_t node = 0;
    for (size_t end = begin;
         end < word.size && (node = wick_trie_child(trie, node, word.data[end++])) != 0;) {
      if (trie->nodes[node].id < 0) continue;
      offer_token(self, paths, begin, end, trie->nodes[node].id);
      if (end > reach) reach = end;
      is_known |= end == next;
    }
    if (!is_known) offer_token(self, paths, begin, next, -1);
  }
}

// A run of unknown characters becomes its bytes, last first, or else one token.
static wick_status push_unknown(const wick_tokenizer *self, wick_bytes run, wick_tokens *ids,
                                wick_error *error) {
  if (wick_has_byte_tokens(self, run)) {
    while (run.size)
      WICK_CHECK_MEMORY(error, wick_tokens_push(ids, self->byte_ids[run.data[--run.size]]));
    return WICK_OK;
  }
  WICK_CHECK(error, self->unknown >= 0, WICK_BAD_ARGUMENT,
             "the tokenizer has no token for the character U+%04X, and no unk_id",
             (unsigned)wick_character_at(run, 0).code);
  WICK_CHECK_MEMORY(error, wick_tokens_push(ids, self->unknown));
  return WICK_OK;
}

wick_status wick_unigram_encode(const wick_tokenizer *self, wick_buffer *memory, wick_bytes word,
                                wick_tokens *ids, wick_error *error) {
  path *paths = word.size < INT32_MAX / sizeof(path)
                    ? wick_buffer_reserve(memory, (word.size + 1) * sizeof(path))
                    : NULL;
  WICK_CHECK_MEMORY(error, paths);
  memset(paths, 0, (word.size + 1) * sizeof(path));
  find_paths(self, word, paths);
  size_t first = ids->count;
  for (size_t end = word.size, begin = 0; end; end = begin) {
    begin = end - paths[end].size;
    if (paths[end].id >= 0) {
      WICK_CHECK_MEMORY(error, wick_tokens_push(ids, paths[end].id));
      continue;
    }
    while (begin && paths[begin].id < 0) begin -= paths[begin].size;
    WICK_TRY(push_unknown(self, wick_bytes_part(word, begin, end), ids, error));
  }
  for (size_t last = ids->count; first + 1 < last; first++) {
    int32_t id = ids->items[first];
    ids->items[first] = ids->items[--last];
    ids->items[last] = id;
  }
  return WICK_OK;
}
