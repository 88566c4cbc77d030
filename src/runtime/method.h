// A compiled method: a program for each basic block, and the variables that they share.
#ifndef WICK_RUNTIME_METHOD_H
#define WICK_RUNTIME_METHOD_H

#include "base/table.h"
#include "import/executorch/block.h"
#include "ir/pass.h"
#include "runtime/program.h"

// How an input or an output was exported, beyond what its wick_value says.
typedef struct wick_port {
  bool is_dynamic;
  int order[WICK_MAX_RANK];
} wick_port;

typedef struct wick_variable {
  wick_operand first;  // a scalar as each run finds it, or a tensor at its largest, without data
  wick_port port;
  bool is_state;
  const char *name;      // of state, if the file has one
  int64_t state_offset;  // in a session's block of state
  const void *initial;   // of state; NULL means zeros
} wick_variable;

typedef struct wick_compiled_block {
  wick_program program;
  wick_links links;
} wick_compiled_block;

typedef struct wick_compiled_method {
  wick_method info;
  wick_port *outputs;
  wick_variable *variables;  // the inputs come first
  wick_compiled_block *blocks;
  int32_t variable_count, block_count;
  size_t instruction_count;  // in the file
  // Inputs are brought to their exported layouts before the first block. Otherwise there is only
  // one block, which does that in its workspace.
  bool holds_inputs;
  bool has_state;
} wick_compiled_method;

// What the methods of one file are compiled with.
typedef struct wick_compiler {
  wick_import import;
  const struct wick_backend *backend;
  wick_cpu_context cpu;
  bool optimizes;
  wick_pass_hook *hook;  // or NULL
  wick_arena *arena;     // the model's
  wick_weight_store weights;
  wick_table shared_state;  // from a place in the file to an offset, in units of WICK_ALIGNMENT
  int64_t state_bytes;
  wick_error *error;
} wick_compiler;

// A method that Wick cannot run is described, and has no blocks or variables.
wick_status wick_method_compile(wick_compiler *compiler, const wick_pte_method *method,
                                wick_compiled_method *compiled);

#endif
