// Most files compute logits for the last token alone. A copy of their steps in which that slice
// keeps every token gives them all, from the same packed weights.
#ifndef WICK_LLM_SPECULATION_LIFT_H
#define WICK_LLM_SPECULATION_LIFT_H

#include "runtime/plan.h"

// `plan` is at its bounds, for `tokens` tokens, and `logits` is one of its program's outputs.
// `*lifted` is the program itself if that gives every token's logits, and NULL if none can.
wick_status wick_lift_slice(const wick_plan *plan, wick_id logits, size_t tokens, wick_arena *arena,
                            const wick_program **lifted, wick_error *error);

// Stands in the slice's place.
extern const wick_op wick_op_all_rows;

#endif
