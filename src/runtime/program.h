// A compiled graph: its steps, constants and packed weights. It never changes, and holds nothing of
// any one run.
#ifndef WICK_RUNTIME_PROGRAM_H
#define WICK_RUNTIME_PROGRAM_H

#include "runtime/packed_weights.h"

// How an input reaches a program.
typedef struct wick_input_role {
  bool is_borrowed;  // it is always read where it lies, and so needs no place in the workspace...
  bool expires;   // ...unless an output is a view of it, and it changes while that is still needed
  bool is_state;  // its memory may be written, to make output `update`
  int32_t update;
} wick_input_role;

typedef struct wick_program {
  // The inputs and the steps' outputs come first. They have no data, and their largest shapes.
  wick_operand *operands;
  int32_t operand_count, value_count;
  wick_step *steps;
  int32_t step_count;
  int32_t earlier_steps;  // in its method; 0 until the builder's caller sets it
  wick_ids inputs, outputs;
  bool *varies;            // for each value: its shape may change
  int32_t *origins;        // for each value: the `origin` that it had in the graph
  wick_input_role *roles;  // for each input; all false until the builder's caller sets them
  bool is_dynamic;         // some shape may change
  bool defers;             // some step is deferred
  bool reads_elements;     // some shape rule does
  bool reuses_memory;      // steps may write over their dead arguments

  // The steps whose shape rules must run again when only scalars or elements change (replan.h).
  const int32_t *dependents;
  int32_t dependent_count;
  bool can_replan;
} wick_program;

// Copies what a graph needs in order to run into the store's arena, and holds the constants that
// stay in a file. Its weights are then still to be packed.
wick_status wick_program_build(wick_graph *graph, wick_weight_store *store, wick_program *program);

#endif
