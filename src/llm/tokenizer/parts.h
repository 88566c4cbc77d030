// What a tokenizer is made of, whichever kind of file it came from.
//
// Encoding cuts raw added tokens out of the text, normalises what lies between, cuts out normalised
// added tokens, splits the rest into words, and has the model turn each word into tokens.
#ifndef WICK_LLM_TOKENIZER_PARTS_H
#define WICK_LLM_TOKENIZER_PARTS_H

#include "llm/tokenizer/chat_files.h"
#include "llm/tokenizer/pattern.h"
#include "llm/tokenizer/trie.h"
#include "llm/tokenizer/unicode.h"
#include "llm/tokenizer/vocabulary.h"

#define WICK_MAX_TEXT_STEPS 32

typedef enum wick_text_step_kind {
  WICK_TEXT_UNICODE,        // to the normal form `mode`
  WICK_TEXT_PREPEND,        // puts `text` first, if the wick_prepend_mode agrees
  WICK_TEXT_REPLACE,        // puts `text` for each match
  WICK_TEXT_SPLIT,          // at matches, by a wick_split_mode
  WICK_TEXT_SPELL_BYTES,    // see wick_bytes_spell
  WICK_TEXT_SENTENCEPIECE,  // with the WICK_SPACES flags `mode` and the character map `text`
  WICK_TEXT_PRECOMPILED,    // with the character map `text`, as the tokenizers package applies it
  WICK_TEXT_MAP,            // each character, by a wick_character_map
  WICK_TEXT_STRIP,          // the white space at the WICK_STRIP ends `mode`
} wick_text_step_kind;

typedef enum wick_character_map {
  WICK_MAP_CLEAN,  // BERT's: drops controls, and makes all white space a space
  WICK_MAP_NMT,    // much the same, by SentencePiece's list
  WICK_MAP_SPACE_CJK,
  WICK_MAP_LOWERCASE,
  WICK_MAP_DROP_MARKS,
  WICK_MAP_DROP_NONSPACING,
} wick_character_map;

enum { WICK_STRIP_LEFT = 1, WICK_STRIP_RIGHT = 2 };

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

// Whose rules are followed, and what they mean for BPE.
typedef enum wick_tokenizer_kind {
  WICK_TOKENIZER_JSON,           // characters merge by a list of pairs
  WICK_TOKENIZER_TIKTOKEN,       // bytes merge by the rank of the result
  WICK_TOKENIZER_SENTENCEPIECE,  // characters merge by the rank of the result
} wick_tokenizer_kind;

typedef enum wick_token_model {
  WICK_MODEL_BPE,
  WICK_MODEL_WORDPIECE,
  WICK_MODEL_UNIGRAM
} wick_token_model;

// How names become text, as a tokenizer.json's decoder says.
typedef struct wick_decoder_plan {
  bool exists;       // else the reader has given each token its text
  wick_bytes mark;   // stands for a space
  bool drops_marks;  // of the first token
  bool drops_space;  // one, at the start
  bool unspells, has_fallback;
  bool adds_spaces;   // between tokens
  wick_bytes joiner;  // unless they begin with this, if it has data
  bool cleans_up;     // takes away the space before punctuation and in contractions
} wick_decoder_plan;

struct wick_tokenizer {
  wick_arena *arena;
  wick_tokenizer_kind kind;
  wick_token_model model;
  wick_tokenizer_facts facts;
  wick_tokenizer_layout layout;
  wick_chat_files chat;
  wick_vocabulary vocabulary;

  wick_text_step steps[WICK_MAX_TEXT_STEPS];  // the normalising ones first
  size_t step_count, normalizer_count;
  wick_trie raw_tokens, normalized_tokens;
  wick_trie mixed_tokens;        // the raw ones and all control tokens
  wick_trie unnormalized_names;  // the normalised ones, by their names as the file spells them

  wick_table merge_ranks;  // by wick_merge_key
  int32_t *merge_results;  // by rank
  bool takes_whole_words;  // a word that is a token is not merged
  int32_t byte_ids[256];   // for a character that is no token; -1 where there is none
  int32_t unknown;         // or -1, and such a character is dropped
  bool fuses_unknown;
  int32_t low_code_ids[WICK_BYTE_CODES];  // the tokens of single characters, or of bytes

  wick_trie pieces;  // for WordPiece and Unigram
  wick_bytes subword_prefix;
  size_t longest_word;  // in characters; WordPiece takes a longer one as unknown
  double unknown_score;

  wick_decoder_plan decoding;
  bool drops_all_indents;  // until there is text, not only that of the first token
};

static inline uint64_t wick_merge_key(const wick_tokenizer *self, int32_t left, int32_t right) {
  return self->vocabulary.seed ^ ((uint64_t)left << 32 | (uint32_t)right);
}

static inline bool wick_has_byte_tokens(const wick_tokenizer *self, wick_bytes text) {
  for (size_t i = 0; i < text.size; i++) {
    if (self->byte_ids[text.data[i]] < 0) return false;
  }
  return true;
}

// The readers fill a tokenizer whose ids start as -1.
wick_status wick_tokenizer_from_json(wick_tokenizer *self, wick_bytes file, wick_error *error);
wick_status wick_tokenizer_from_sentencepiece(wick_tokenizer *self, wick_bytes file,
                                              wick_error *error);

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

// As wick_decoder_push. `text` has room for three times the bytes, and nine more.
size_t wick_decoder_push_bytes(wick_decoder *decoder, wick_bytes bytes, char *text);

// Gives each token its text, if there is a decoder's plan.
wick_status wick_tokens_set_texts(wick_tokenizer *self, wick_error *error);

void wick_characters_map(wick_bytes text, wick_character_map map, wick_buffer *out);

// Whether the two below can take this as a step's character map.
bool wick_precompiled_is_sound(wick_bytes map);

// Both stop early once `out` has more than `limit` bytes.
void wick_precompiled_normalize(wick_bytes map, wick_bytes text, size_t limit, wick_buffer *out);
void wick_sentencepiece_normalize(const wick_tokenizer *self, const wick_text_step *step,
                                  wick_bytes text, size_t limit, wick_buffer *out);

// The memory that merging reuses from word to word. It starts zeroed.
typedef struct wick_merger {
  wick_buffer letters, symbols, queue;
} wick_merger;

// Each model appends the tokens of one word. The first two give false when memory runs out.
bool wick_word_merge(const wick_tokenizer *self, wick_merger *merger, wick_bytes word,
                     wick_tokens *ids);
bool wick_wordpiece_encode(const wick_tokenizer *self, wick_bytes word, wick_tokens *ids);
wick_status wick_unigram_encode(const wick_tokenizer *self, wick_buffer *memory, wick_bytes word,
                                wick_tokens *ids, wick_error *error);

#endif
