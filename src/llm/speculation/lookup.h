// Guesses that a conversation goes on as it did after the longest earlier match of its end, and
// learns how often that is right. A guess that is not run teaches as much as one that is.
#ifndef WICK_LLM_SPECULATION_LOOKUP_H
#define WICK_LLM_SPECULATION_LOOKUP_H

#include "base/common.h"

#define WICK_MATCH_CLASSES 7

typedef struct wick_lookup {
  size_t next, length;  // where the match ends, and its length, which is 0 if there is none
  double hit_rates[WICK_MATCH_CLASSES];  // by the length of the match
} wick_lookup;

void wick_lookup_begin(wick_lookup *lookup);

// Called with each new token at the end of `tokens`. It judges the last match, and finds the next.
void wick_lookup_advance(wick_lookup *lookup, const int32_t *tokens, size_t count);

// The chance that guess number `index` is right, if those before it are.
double wick_lookup_chance(const wick_lookup *lookup, size_t index);

// Writes `guesses` tokens after the first `count`.
void wick_lookup_guess(const wick_lookup *lookup, int32_t *tokens, size_t count, size_t guesses);

#endif
