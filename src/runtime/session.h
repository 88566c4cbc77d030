// A session: the plans, variables, state and workspace with which one thread runs a model.
#ifndef WICK_RUNTIME_SESSION_H
#define WICK_RUNTIME_SESSION_H

#include "runtime/hoisting.h"
#include "runtime/model.h"
#include "runtime/variables.h"

typedef struct wick_session_block {
  wick_plan plan;
  bool is_planned;          // for what the plan's inputs are now
  wick_hoisting *hoisting;  // NULL until the method holds an input
} wick_session_block;

// What wick_session_hold keeps for one method.
typedef struct wick_holding {
  wick_held *inputs;  // None where nothing is held
  wick_hoisting *blocks;
  int32_t *writers;  // for each variable: how many blocks write it
} wick_holding;

typedef struct wick_session_method {
  const wick_compiled_method *method;
  wick_session_block *blocks;
  wick_held *variables;
  wick_held *inputs;     // as the caller gave them
  wick_tensor *buffers;  // the caller's, for the outputs
  wick_tensor *results;
  wick_value *outputs;
  wick_holding *holding;  // or NULL
} wick_session_method;

// NULL unless that variable is an input that is held.
static inline const wick_tensor *wick_held_input(const wick_session_method *method, size_t index) {
  bool may_be = method->holding && index < method->method->info.input_count;
  return may_be ? wick_operand_tensor(&method->holding->inputs[index].value) : NULL;
}

typedef struct wick_profiler {
  wick_step_hook hook;
  wick_step_report *report;
  void *context;
} wick_profiler;

struct wick_session {
  wick_arena *arena;  // holds this struct too
  const wick_model *model;
  wick_cpu_context cpu;
  wick_session_method *methods;
  wick_session_method *last_run;  // NULL if it failed
  const wick_step_hook *hook;     // of wick_session_run, or NULL
  wick_profiler profiler;
  wick_gpu_session *on_gpu;  // or NULL; sessions that share their state share it too
  bool owns_on_gpu;
  const wick_compiled_method *only;  // or NULL, if it runs all methods
  char *state;
  bool shares_state;            // with sessions that may change it between any two runs
  wick_region workspace;        // for all blocks of all methods
  wick_region other_workspace;  // where the last run's outputs lie while they are inputs
  int64_t least_workspace;      // what static shapes need, which is taken at open and kept
};

// As wick_session_open, with checked options. What is only measured cannot run.
wick_status wick_session_start(const wick_model *model, const wick_options *options, bool measuring,
                               wick_session **session, wick_error *error);

// NULL names "forward". A method that Wick cannot run gives its refusal.
wick_status wick_session_find(wick_session *session, const char *name, wick_session_method **found,
                              wick_error *error);

// Before the host reads or writes memory that may be a part of the state, which a GPU may hold.
static inline wick_status wick_session_claim(const wick_session *session, const void *data,
                                             int64_t bytes, wick_error *error) {
  return session->on_gpu ? session->model->gpu->claim(session->on_gpu, data, bytes, error)
                         : WICK_OK;
}

// Hoisted steps that write state must run again, but for those of `writer`, which may be NULL.
void wick_session_state_changes(wick_session *session, const wick_session_method *writer);

// Starts a plan for a method's block number `index`. False if memory runs out.
bool wick_session_init_block(wick_session *session, const wick_program *program, int32_t index,
                             wick_arena *arena, wick_session_block *block);

// Plans a block for its plan's inputs, and makes room for it.
wick_status wick_session_plan(wick_session *session, wick_session_block *block, wick_error *error);

// Lets the next run leave the last run's outputs as they are, by changing workspaces.
wick_status wick_session_keep_outputs(wick_session *session, wick_error *error);

// These surround a run, and give back memory that runs no longer need. The first ends the life of
// the last run's outputs.
void wick_session_begin_run(wick_session *session);
void wick_session_end_run(wick_session *session);

#endif
