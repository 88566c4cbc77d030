// Which steps give each token of a run the same bytes that it would get alone, provided that the
// CPU context has `isolated_tokens`. An operator that is not listed keeps a model from speculating.
#ifndef WICK_LLM_SPECULATION_ISOLATION_H
#define WICK_LLM_SPECULATION_ISOLATION_H

#include "runtime/plan.h"

typedef enum wick_isolation {
  WICK_ISOLATION_UNKNOWN,
  WICK_ISOLATION_TOKENS,  // it only moves elements, or it is attention
  WICK_ISOLATION_ROWS,    // it also takes any number of rows, and computes each from that row alone
} wick_isolation;

// Judges a step by its shapes in `plan`, which are those for `tokens` tokens or else the bounds.
wick_isolation wick_step_isolation(const wick_plan *plan, int32_t step, size_t tokens);

#endif
