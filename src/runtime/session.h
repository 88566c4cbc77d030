// What a session holds.
#ifndef WICK_RUNTIME_SESSION_H
#define WICK_RUNTIME_SESSION_H

#include "runtime/model.h"
#include "runtime/plan.h"
#include "runtime/variables.h"

typedef struct wick_session_block {
  wick_plan plan;
  bool is_planned;  // for what the plan's inputs are now
} wick_session_block;

typedef struct wick_session_method {
  const wick_compiled_method *method;
  wick_session_block *blocks;
  wick_held *variables;
  wick_held *inputs;     // as the caller gave them
  wick_tensor *buffers;  // the caller's, for the outputs
  wick_tensor *results;
  wick_value *outputs;
} wick_session_method;

struct wick_session {
  wick_arena *arena;  // holds this struct too
  const wick_model *model;
  wick_cpu_context cpu;
  wick_session_method *methods;
  wick_session_method *last_run;  // NULL if it failed
  const wick_step_hook *hook;     // of wick_session_run, or NULL
  char *state;
  wick_region workspace;  // for all blocks of all methods, so as large as the largest plan so far
};

// Plans a block for its plan's inputs, and makes room for it.
wick_status wick_session_plan(wick_session *session, wick_session_block *block, wick_error *error);

// Runs a method's blocks on its `inputs`. `hook` may be NULL.
wick_status wick_session_execute(wick_session *session, wick_session_method *method,
                                 const wick_step_hook *hook, wick_error *error);

// Then the outputs are there.
const wick_operand *wick_session_result(const wick_session_method *method, size_t index);

// Stores what the last block has made of the state, so that a run which fails before leaves it.
wick_status wick_session_commit(wick_session *session, wick_session_method *method,
                                wick_error *error);

#endif
