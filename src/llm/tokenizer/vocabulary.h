// Tokens by id and by name.
#ifndef WICK_LLM_TOKENIZER_VOCABULARY_H
#define WICK_LLM_TOKENIZER_VOCABULARY_H

#include "base/table.h"
#include "llm/tokenizer/buffer.h"

enum {
  WICK_TOKEN_PIECE = 1,  // the model may make it, unless it is also a control token
  WICK_TOKEN_CONTROL = 2,
  // An added token is found in the text by its name, before or after that is normalised.
  WICK_TOKEN_RAW = 4,
  WICK_TOKEN_NORMALIZED = 8,
  WICK_TOKEN_LSTRIP = 16,  // it takes in the white space before it
  WICK_TOKEN_RSTRIP = 32,
  WICK_TOKEN_SINGLE_WORD = 64,
  WICK_TOKEN_SPECIAL = 128,  // the files say so, as they do of most control tokens
};

// Of a special token that a reader adds by itself.
enum { WICK_SPECIAL_FLAGS = WICK_TOKEN_CONTROL | WICK_TOKEN_SPECIAL | WICK_TOKEN_RAW };

typedef struct wick_token {
  wick_bytes name;  // as the file spells it; no data for an id without a token
  wick_bytes text;  // what it decodes to
  double score;     // in a Unigram model
  uint32_t rank;    // where there is no list of merges, the lowest is made first
  uint16_t indent;  // the bytes that it drops at the start of a text
  uint8_t flags;
} wick_token;

typedef struct wick_vocabulary {
  wick_arena *arena;
  wick_token *tokens;
  int32_t size, capacity;  // the first is the highest id plus one
  size_t longest_name;
  wick_table ids;
  uint64_t seed;                // keeps a file from choosing names that collide
  uint8_t neighbours[256][32];  // a bit for each pair of bytes that meet in a name
} wick_vocabulary;

// A number that no file or user can foresee.
static inline uint64_t wick_unforeseen(const void *address) {
  return wick_mix((uintptr_t)address ^ (uint64_t)wick_platform_nanoseconds());
}

// Makes room for the ids below `size`. More room is made when it is needed, and the tokens move.
wick_status wick_vocabulary_init(wick_vocabulary *self, wick_arena *arena, size_t size,
                                 wick_error *error);

// Copies the name, which is also the token's text until that is set. `id` is not negative.
wick_status wick_vocabulary_add(wick_vocabulary *self, wick_bytes name, int64_t id, unsigned flags,
                                wick_error *error);

// Gives the name the next id. An earlier token with that name can then only be decoded.
wick_status wick_vocabulary_append(wick_vocabulary *self, wick_bytes name, unsigned flags,
                                   wick_error *error);

// These give -1 if there is none.
int32_t wick_vocabulary_find(const wick_vocabulary *self, wick_bytes name);
int32_t wick_vocabulary_piece(const wick_vocabulary *self, wick_bytes name);

// The byte that a name such as <0x0A> stands for, or -1.
int wick_fallback_byte(wick_bytes name);

// No data when memory runs out. A NUL follows the copy.
wick_bytes wick_bytes_keep(wick_arena *arena, wick_bytes bytes);

#endif
