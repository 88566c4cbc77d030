// A model seen as a function from tokens to the next token's logits, whichever exporter wrote it.
#ifndef WICK_LLM_NETWORK_H
#define WICK_LLM_NETWORK_H

#include "llm/kv_cache/state.h"
#include "wick/llm.h"

// A method that takes tokens.
typedef struct wick_entry {
  const wick_method *method;
  size_t index;
  size_t most_tokens;
  bool is_dynamic;  // or else it takes exactly that many
} wick_entry;

typedef enum wick_medium { WICK_MEDIUM_IMAGE, WICK_MEDIUM_AUDIO, WICK_MEDIUM_COUNT } wick_medium;

// The conversation's n-th `placeholder` takes the n-th of these rows as its embedding.
typedef struct wick_media_rows {
  int32_t placeholder;
  wick_bytes rows;
} wick_media_rows;

typedef struct wick_network {
  const wick_model *model;
  wick_session *session;
  wick_entry decode, prefill;  // the same, unless the model has a method for each
  // Of an encoder-decoder model, or NULL. Its output is input 1 of `decode`.
  const wick_method *encoder;
  bool has_cache;  // or else each run is given all tokens
  size_t context, vocabulary;
  size_t most_context;  // that could have been asked for
  wick_state_list state;
  int64_t *end_tokens;  // that the model's metadata names
  size_t end_token_count;
  int64_t *tokens, *positions;  // room for the inputs

  // For an encoder of text.
  int64_t start_token;  // the decoder's first, or -1
  int64_t *source;      // room for its input
  size_t source_count;  // of tokens that it has yet to run on, or 0

  // Of a multimodal model, or NULL. Its output is input 0 of `decode`.
  const wick_method *embedding;
  size_t row_bytes;
  uint8_t *embeddings;  // room for that input
  wick_media_rows media[WICK_MEDIUM_COUNT];
} wick_network;

// `llm_options` have been checked. The caller closes `session`, after a failure too.
wick_status wick_network_open(wick_network *network, const wick_model *model,
                              const wick_options *options, const wick_llm_options *llm_options,
                              wick_arena *arena, wick_error *error);

// Its `method` is NULL if the model has none of that name.
wick_entry wick_network_method(const wick_network *network, const char *name);

// What a metadata method gives. `*number` stays as it is if the model has no such method.
wick_status wick_network_number(wick_network *network, const char *name, wick_arena *arena,
                                int64_t *number, wick_error *error);

static inline size_t wick_count_token(const int32_t *tokens, size_t count, int32_t token) {
  size_t found = 0;
  for (size_t i = 0; i < count; i++) found += tokens[i] == token;
  return found;
}

// Runs the encoder, and holds its output for the decoder's coming runs. Clear the cache then.
wick_status wick_network_encode(wick_network *network, const wick_value *input, wick_error *error);

// The same for text, but the encoder waits for the next wick_network_run. There are at most as many
// tokens as its input holds.
void wick_network_set_source(wick_network *network, const int32_t *tokens, size_t count);

// One row of a model's output. It lives until the next run.
typedef struct wick_logits {
  const void *data;
  wick_dtype dtype;
  int64_t stride;
} wick_logits;

// Runs once, on some of the tokens from `*done` to `count`, and moves `*done` past them. The logits
// are for the token after those.
wick_status wick_network_run(wick_network *network, const int32_t *tokens, size_t count,
                             size_t *done, wick_logits *logits, wick_error *error);

// Runs the method that decodes on `count` tokens from `start` on, and gives a row for each.
wick_status wick_network_run_rows(wick_network *network, const int32_t *tokens, size_t start,
                                  size_t count, wick_logits *rows, wick_error *error);

// The most tokens that the cache can hold and still be rewound.
size_t wick_network_rewindable(const wick_network *network);

#endif
