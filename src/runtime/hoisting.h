// Steps that depend only on a session's held inputs run once. Their results lie outside the
// workspace, and later runs skip them.
#ifndef WICK_RUNTIME_HOISTING_H
#define WICK_RUNTIME_HOISTING_H

#include "runtime/method.h"
#include "runtime/plan.h"

// What a value depends on. A step's results have the highest among its arguments.
typedef enum wick_variance { WICK_FROM_CONSTANTS, WICK_FROM_HELD, WICK_FROM_RUN } wick_variance;

// For one block.
typedef struct wick_hoisting {
  uint8_t *variances;  // for each value; the caller sets those of the inputs
  bool *is_kept;       // for each value: something that is not hoisted reads it
  bool *is_hoisted;    // for each step
  // For each input: it is state that no other block writes, which the caller says. Choosing leaves
  // only those that a hoisted step updates.
  bool *is_settled;
  bool has_results;  // so the hoisted steps can be skipped
  uint64_t layout;   // a hash of where the kept values lie
  wick_region memory;
} wick_hoisting;

bool wick_hoisting_init(wick_hoisting *hoisting, const wick_program *program, wick_arena *arena);

void wick_hoisting_choose(wick_hoisting *hoisting, const wick_compiled_block *block);

// These surround wick_plan_share_memory. The second takes the kept values out of the workspace.
void wick_hoisting_pin(const wick_hoisting *hoisting, wick_plan *plan);
wick_status wick_hoisting_place(wick_hoisting *hoisting, wick_plan *plan, wick_arena *arena,
                                wick_error *error);

#endif
