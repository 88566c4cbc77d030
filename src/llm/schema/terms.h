// Regular expressions with intersection and complement. Equal terms are one object, so the
// Brzozowski derivatives of a term are the states of its automaton.
#ifndef WICK_LLM_SCHEMA_TERMS_H
#define WICK_LLM_SCHEMA_TERMS_H

#include "llm/schema/workspace.h"

#define WICK_LAST_CODE 0x10FFFF
#define WICK_UNBOUNDED UINT32_MAX
#define WICK_MOST_TERM_DEPTH 1000

typedef enum wick_term_kind {
  WICK_TERM_NOTHING,
  WICK_TERM_EMPTY,
  WICK_TERM_ALL,
  WICK_TERM_RANGE,  // one character from `least` to `most`
  WICK_TERM_SEQUENCE,
  WICK_TERM_REPEAT,  // `left`, from `least` to `most` times
  WICK_TERM_OR,
  WICK_TERM_AND,
  WICK_TERM_NOT,
  // Assertions. A pattern's parser resolves them before anything is derived.
  WICK_TERM_START,
  WICK_TERM_AHEAD,  // the rest of the text begins with `left`, or if `least` is 0 it does not
  WICK_TERM_REST,   // the rest of the text is `left`
} wick_term_kind;

typedef struct wick_term {
  wick_interned interned;
  wick_term_kind kind;
  const struct wick_term *left, *right;
  uint32_t least, most, depth;
  bool is_nullable, has_assertion;
} wick_term;

typedef struct wick_terms {
  wick_workspace *work;
  wick_interner interner, automata;
} wick_terms;

extern const wick_term wick_term_nothing, wick_term_empty, wick_term_all;

// After a failure these give wick_term_nothing.
const wick_term *wick_term_range(wick_terms *terms, uint32_t least, uint32_t most);
const wick_term *wick_term_sequence(wick_terms *terms, const wick_term *a, const wick_term *b);
const wick_term *wick_term_repeat(wick_terms *terms, const wick_term *a, uint32_t least,
                                  uint32_t most);
const wick_term *wick_term_or(wick_terms *terms, const wick_term *a, const wick_term *b);
const wick_term *wick_term_and(wick_terms *terms, const wick_term *a, const wick_term *b);
const wick_term *wick_term_not(wick_terms *terms, const wick_term *a);
const wick_term *wick_term_assert(wick_terms *terms, wick_term_kind kind, const wick_term *a,
                                  bool holds);

// What may follow `code`. It lowers `*last` until all codes up to that have the same derivative.
const wick_term *wick_term_derive(wick_terms *terms, const wick_term *a, uint32_t code,
                                  uint32_t *last);

#endif
