// Which tokens a grammar allows next.
#ifndef WICK_LLM_CONTROL_MASK_H
#define WICK_LLM_CONTROL_MASK_H

#include "llm/control/grammar.h"
#include "llm/control/token_trie.h"

enum { WICK_KEPT_STATES = 16 };

// For one answer. The caller sets the first five fields, and zeroes the others.
typedef struct wick_mask {
  wick_grammar *grammar;
  const wick_tokenizer *tokenizer;
  size_t vocabulary;
  wick_token_tries *tries;  // built at the first need, and good for later answers
  wick_tokens ends;         // the tokens that end the answer

  uint8_t *allowed;
  wick_progress *path;  // for each byte of a token
  wick_tokens suspects;
  bool has_suspects;
  // For some states of automata and each plain token: the characters in it and after it that a
  // match takes at least. For a run, which serves all states of its class, only those in it.
  const wick_dfa_state *states[WICK_KEPT_STATES];
  bool are_runs[WICK_KEPT_STATES];
  uint16_t *needs[WICK_KEPT_STATES];
  size_t state_count;
} wick_mask;

bool wick_mask_allows(wick_mask *mask, int32_t token);

// Writes the scores with -INFINITY for each token that is not allowed, perhaps in place. False when
// memory runs out.
bool wick_mask_apply(wick_mask *mask, const float *scores, float *masked);

// Moves the grammar past a token that is allowed.
void wick_mask_advance(wick_mask *mask, int32_t token);

void wick_mask_free(wick_mask *mask);

#endif
