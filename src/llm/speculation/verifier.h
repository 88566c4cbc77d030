// Runs a model on a token and the guesses after it, and gives each the logits that it would get
// alone.
#ifndef WICK_LLM_SPECULATION_VERIFIER_H
#define WICK_LLM_SPECULATION_VERIFIER_H

#include "llm/network.h"

#define WICK_MOST_GUESSES 7

typedef struct wick_verifier {
  wick_network *network;
  wick_arena *arena;
  size_t most_guesses;              // 0 if the model cannot check any
  wick_error obstacle;              // and then why
  const struct wick_program *last;  // the method's last basic block, with logits for every token
  // For each number of guesses: NULL, or plans of the method's blocks. To plan anew whenever the
  // number changes would cost as much as several guesses.
  struct wick_session_block *plans[WICK_MOST_GUESSES + 1];
  bool is_checked[WICK_MOST_GUESSES + 1];  // its steps keep tokens apart at these shapes too
} wick_verifier;

// A model that cannot check guesses is no failure.
wick_status wick_verifier_open(wick_verifier *verifier, wick_network *network, wick_arena *arena,
                               wick_error *error);

// Runs on `tokens[start]` and the `guesses` after it, and gives a row of logits for each. After a
// failure the cache's rows for those tokens may hold anything.
wick_status wick_verifier_run(wick_verifier *verifier, const int32_t *tokens, size_t start,
                              size_t guesses, wick_logits *rows, wick_error *error);

#endif
