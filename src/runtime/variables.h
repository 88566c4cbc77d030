// Holds a method's variables in a session: inputs, state, and what basic blocks pass on.
#ifndef WICK_RUNTIME_VARIABLES_H
#define WICK_RUNTIME_VARIABLES_H

#include "runtime/method.h"
#include "runtime/region.h"

typedef struct wick_held {
  wick_operand value;  // None while nothing has been written; a tensor is the one below
  wick_tensor tensor;
  wick_region memory;  // its own; an input may lie in the caller's instead
} wick_held;

// State lies in `state`. With `reserves`, other tensors get their largest size from `arena` now.
bool wick_held_init(wick_held *held, const wick_variable *variable, char *state, bool reserves,
                    wick_arena *arena);

// Makes a variable what a run finds at its start.
void wick_held_restart(wick_held *held, const wick_variable *variable);

// Copies a value in.
wick_status wick_held_store(wick_held *held, const wick_variable *variable,
                            const wick_operand *value, const wick_cpu_context *cpu,
                            wick_error *error);

// The same for an input, which is left where it lies if it has the variable's layout.
wick_status wick_held_borrow(wick_held *held, const wick_variable *variable,
                             const wick_tensor *input, const wick_cpu_context *cpu,
                             wick_error *error);

// Makes `row` the last row, at `index`.
wick_status wick_held_append(wick_held *held, const wick_variable *variable, const wick_tensor *row,
                             int64_t index, const wick_cpu_context *cpu, wick_error *error);

#endif
