// What checking guesses costs on this machine, in plain decoding steps. The times decide only how
// many tokens are guessed, never which are given.
#ifndef WICK_LLM_SPECULATION_COSTS_H
#define WICK_LLM_SPECULATION_COSTS_H

#include "llm/speculation/verifier.h"

typedef struct wick_costs {
  double plain_seconds;                   // 0 until it is known
  size_t passes;                          // since it was last measured
  double of_pass[WICK_MOST_GUESSES + 1];  // by its number of guesses
  double of_draft;                        // for each guess
} wick_costs;

void wick_costs_init(wick_costs *costs);

void wick_costs_note_plain(wick_costs *costs, double seconds);
void wick_costs_note_pass(wick_costs *costs, size_t guesses, double seconds);
void wick_costs_note_draft(wick_costs *costs, double seconds);

// A number of guesses, and the tokens to expect from it in the time of a plain step.
typedef struct wick_wager {
  size_t guesses;
  double speed;
} wick_wager;

// The best of up to `most` guesses. Each has its chance if those before it are right, and costs
// `cost_each` to make.
wick_wager wick_costs_choose(const wick_costs *costs, const double *chances, size_t most,
                             double cost_each);

#endif
