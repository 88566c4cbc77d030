// A deterministic automaton over characters, in which every state can reach an accepting one.
#ifndef WICK_LLM_SCHEMA_AUTOMATON_H
#define WICK_LLM_SCHEMA_AUTOMATON_H

#include "llm/schema/terms.h"

#define WICK_MOST_STATES 20000

typedef struct wick_edge {
  uint32_t first, last;
  struct wick_dfa_state *target;
} wick_edge;

typedef struct wick_dfa_state {
  wick_interned interned;
  const wick_term *term;
  wick_edge *edges;  // in order
  uint32_t edge_count;
  uint32_t shortest;  // the fewest characters that lead to a match
} wick_dfa_state;

// The first state, or NULL if no string matches or after a failure.
const wick_dfa_state *wick_automaton_build(wick_terms *terms, const wick_term *term);

// NULL if no match goes on with this character.
static inline const wick_dfa_state *wick_dfa_next(const wick_dfa_state *state, uint32_t code) {
  const wick_edge *edge = state->edges, *end = edge + state->edge_count;
  while (edge < end && edge->last < code) edge++;
  return edge < end && edge->first <= code ? edge->target : NULL;
}

// Whether a match of at most `room` characters begins with one from `first` to `last`.
bool wick_dfa_can_take(const wick_dfa_state *state, uint32_t first, uint32_t last, size_t room);

// Whether `b` takes the characters that `a` takes, and all of them to one state.
bool wick_dfa_same_class(const wick_dfa_state *a, const wick_dfa_state *b);

// Whether the next `horizon` characters are only counted, and must all be of one class, as within
// [a-z]{1,200}. If so, `*room` becomes how many of them may come.
bool wick_dfa_is_run(const wick_dfa_state *state, size_t horizon, size_t *room);

#endif
