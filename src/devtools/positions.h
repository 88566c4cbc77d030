// Follows the tokens' positions through a language model's instructions, to the writes of its
// state.
#ifndef WICK_DEVTOOLS_POSITIONS_H
#define WICK_DEVTOOLS_POSITIONS_H

#include "devtools/state.h"
#include "import/executorch/flow.h"

typedef struct wick_position_use {
  wick_state_kind kind;
  int axis;       // of the rows
  int64_t limit;  // below this, a position is its own row
} wick_position_use;

// An entry for each variable, which counts only for state. NULL when memory runs out.
const wick_position_use *wick_positions_follow(const wick_flow *flow, wick_arena *arena);

#endif
