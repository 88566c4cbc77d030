// What a tokenizer is made of, whichever kind of file it came from.
//
// Encoding cuts raw added tokens out of the text, normalises what lies between, cuts out normalised
// added tokens, splits the rest into words, and merges each word's characters or bytes into tokens.
#ifndef WICK_LLM_TOKENIZER_PARTS_H
#define WICK_LLM_TOKENIZER_PARTS_H

#include "llm/tokenizer/pattern.h"
#include "llm/tokenizer/unicode.h"
#include "llm/tokenizer/vocabulary.h"

#define WICK_MAX_TEXT_STEPS 32
#define WICK_BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

typedef enum wick_text_step_kind {
  WICK_TEXT_UNICODE,        // to the normal form `mode`
  WICK_TEXT_PREPEND,        // puts `text` first, if the wick_prepend_mode agrees
  WICK_TEXT_REPLACE,        // puts `text` for each match
  WICK_TEXT_SPLIT,          // at matches, by a wick_split_mode
  WICK_TEXT_SPELL_BYTES,    // see wick_bytes_spell
  WICK_TEXT_SENTENCEPIECE,  // with the WICK_SPACES flags `mode` and the character map `text`
} wick_text_step_kind;

typedef enum wick_prepend_mode {
  WICK_PREPEND_ALWAYS,
  WICK_PREPEND_IF_MISSING,
  WICK_PREPEND_IF_MISSING_AT_START,  // of the whole text
} wick_prepend_mode;

// What becomes of a match.
typedef enum wick_split_mode {
  WICK_SPLIT_ISOLATED,
  WICK_SPLIT_REMOVED,
  WICK_SPLIT_WITH_PREVIOUS,
  WICK_SPLIT_WITH_NEXT,
  WICK_SPLIT_CONTIGUOUS,
} wick_split_mode;

enum {
  WICK_SPACES_ADD = 1,        // one before the text
  WICK_SPACES_ADD_AFTER = 2,  // with the flag above: after it instead
  WICK_SPACES_SQUEEZE = 4,
  WICK_SPACES_MARK = 8,
};

typedef struct wick_text_step {
  wick_text_step_kind kind;
  unsigned mode;
  bool is_inverted;  // what lies between matches counts as the matches
  wick_bytes text;
  wick_pattern pattern;
} wick_text_step;

typedef enum wick_tokenizer_kind {
  WICK_TOKENIZER_JSON,           // characters merge by a list of pairs
  WICK_TOKENIZER_TIKTOKEN,       // bytes merge by the rank of the result
  WICK_TOKENIZER_SENTENCEPIECE,  // characters merge by the rank of the result
} wick_tokenizer_kind;

struct wick_tokenizer {
  wick_arena *arena;
  wick_tokenizer_kind kind;
  wick_tokenizer_facts facts;
  wick_tokenizer_layout layout;
  wick_vocabulary vocabulary;

  wick_text_step steps[WICK_MAX_TEXT_STEPS];  // the normalising ones first
  size_t step_count, normalizer_count;
  wick_trie raw_tokens, normalized_tokens;
  wick_trie mixed_tokens;  // the raw ones and all control tokens

  wick_table merge_ranks;  // by wick_merge_key
  int32_t *merge_results;  // by rank
  bool takes_whole_words;  // a word that is a token is not merged
  int32_t byte_ids[256];   // for a character that is no token; -1 where there is none
  int32_t unknown;         // or -1, and such a character is dropped
  bool fuses_unknown;
  int32_t low_code_ids[WICK_BYTE_CODES];  // the tokens of single characters, or of bytes

  bool drops_all_indents;  // until there is text, not only that of the first token
};

static inline uint64_t wick_merge_key(const wick_tokenizer *self, int32_t left, int32_t right) {
  return self->vocabulary.seed ^ ((uint64_t)left << 32 | (uint32_t)right);
}

// The readers fill a tokenizer whose ids start as -1.
wick_status wick_tokenizer_from_json(wick_tokenizer *self, wick_bytes file, wick_error *error);
wick_status wick_tokenizer_from_tiktoken(wick_tokenizer *self, wick_bytes file, wick_error *error);
wick_status wick_tokenizer_from_sentencepiece(wick_tokenizer *self, wick_bytes file,
                                              wick_error *error);

// Takes BOS, EOS and the chat template from tokenizer_config.json.
wick_status wick_tokenizer_configure(wick_tokenizer *self, wick_bytes file, wick_error *error);

// These set both frames. `before` and `after` may be -1.
void wick_frame_each_text(wick_tokenizer *self, int32_t before, int32_t after);
void wick_frame_like_bert(wick_tokenizer *self, int32_t cls, int32_t sep);
void wick_frame_like_roberta(wick_tokenizer *self, int32_t cls, int32_t sep);

// Whether chat models mark turns with this name. Some files leave such a token unflagged.
bool wick_is_turn_marker(wick_bytes name);

// Sets a token's text to a copy of `text`.
wick_status wick_token_set_text(wick_tokenizer *self, wick_token *token, const wick_buffer *text,
                                wick_error *error);

// Appends the name of an added token as the normalising steps leave it.
wick_status wick_text_normalize(const wick_tokenizer *tokenizer, wick_bytes text, wick_buffer *out,
                                wick_error *error);

// Stops early once `out` has more than `limit` bytes.
void wick_sentencepiece_normalize(const wick_tokenizer *self, const wick_text_step *step,
                                  wick_bytes text, size_t limit, wick_buffer *out);

// The memory that merging reuses from word to word. It starts zeroed.
typedef struct wick_merger {
  wick_buffer symbols, queue;
} wick_merger;

// Appends the tokens of one word. False when memory runs out.
bool wick_word_merge(const wick_tokenizer *self, wick_merger *merger, wick_bytes word,
                     wick_tokens *ids);

#endif
