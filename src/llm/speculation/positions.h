// Steps that keep a token's bytes may still give it another token's values, as `positions[-1]` or a
// slice along the tokens does. This follows the positions through a method to rule that out.
#ifndef WICK_LLM_SPECULATION_POSITIONS_H
#define WICK_LLM_SPECULATION_POSITIONS_H

#include "runtime/session.h"

// `blocks` have just run on `tokens` tokens, at least two. Fails with WICK_UNSUPPORTED unless each
// token's logits and state come from what that token would meet alone.
wick_status wick_follow_positions(const wick_compiled_method *method,
                                  const wick_session_block *blocks, size_t tokens,
                                  wick_arena *scratch, wick_error *error);

#endif
