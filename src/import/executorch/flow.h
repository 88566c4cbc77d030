// Data-flow analysis of a method. Its instructions are cut into basic blocks, each of which
// becomes a graph, and a value that a block reads but has not made lives in a variable.
//
// A block ends at a jump, at a jump's target, after a loop has appended a row to its result, after
// a call that sizes its outputs as it runs, and before a shape rule that needs elements which the
// block has computed. To pick an element of an input is not to compute it.
#ifndef WICK_IMPORT_EXECUTORCH_FLOW_H
#define WICK_IMPORT_EXECUTORCH_FLOW_H

#include "import/import.h"

// Some of a value's elements, in row-major order.
typedef struct wick_flow_piece {
  int32_t value;
  int64_t first, count;
} wick_flow_piece;

// What is known of one of the file's values. All but `base` count only where that is the value
// itself.
typedef struct wick_flow_value {
  int32_t base;         // the value whose elements it has, perhaps in another shape; or -1
  int32_t variable;     // or -1
  int32_t first_write;  // the instruction, or -1
  int32_t written_in;   // the last block that writes it, or -1
  int32_t last_block, block_count;  // of those that read or write it
  wick_flow_piece *pieces;          // that it is made of, if no instruction writes it
  int32_t piece_count;
  bool is_input, is_state, is_appended;
  bool is_read;     // by an instruction
  bool is_exposed;  // some block reads it without having written it
  bool is_picked;   // its last write only selects or slices what was there before that block
} wick_flow_value;

// One of the file's operators. A call lists its arguments, its outputs, and for most operators one
// more slot for what it returns.
typedef struct wick_flow_op {
  const wick_op *op;
  const char *name;
  size_t arg_count, out_count;  // of slots
  size_t result_count;   // the output slots that get values; the others are names or placeholders
  uint32_t writes_args;  // a bit for each argument that gets a value too, from the op's next output
  bool is_in_place;      // its one output slot is another name for its first argument
} wick_flow_op;

// `op` is NULL if `ops` has none of this name.
wick_flow_op wick_flow_describe(const wick_op *const *ops, const char *name);

// Some operators take a planned tensor to work in, which nothing writes first. Wick's get None.
static inline bool wick_flow_reads(const wick_flow_op *op, size_t arg) {
  return op->op->signature[arg] != 'W';
}

typedef struct wick_flow {
  const wick_import *import;
  const wick_pte_method *method;
  wick_flow_op *ops;
  wick_flow_value *values;
  int32_t *block_of;  // for each instruction, and for the end
  int32_t block_count;
  int32_t *variable_values;  // the method's inputs come first
  int32_t variable_count;
  bool reads_elements;  // some shape rule does
} wick_flow;

// The method must have passed wick_import_check.
wick_status wick_flow_find(const wick_import *import, const wick_pte_method *method,
                           wick_arena *arena, wick_flow *flow, wick_error *error);

// A call of a user's operator that has no schema.
typedef struct wick_site {
  const wick_op *op;  // the first of its name
  wick_pte_indices args, outputs;
  bool has_output_list;
  int32_t alias;  // for an operator such as add_: another name for its first argument; or -1
} wick_site;

// False if the instruction has the form of no such call.
bool wick_site_read(const wick_flow *flow, const wick_pte_instruction *instruction,
                    wick_site *site);

// An argument's items if it is a list of values, and otherwise the argument itself.
wick_pte_indices wick_site_values(const wick_flow *flow, const wick_site *site, size_t arg);

// Whether the call may change `value`, one of those, for later instructions.
bool wick_site_writes(const wick_flow *flow, const wick_site *site, size_t arg, int32_t value);

// Whether the operator has the argument in its `written_args`, or has one of `by_flags`.
bool wick_site_declares_write(const wick_site *site, size_t arg, size_t by_flags);

// NULL for a value of another kind.
static inline const wick_pte_tensor *wick_flow_tensor(const wick_flow *flow, int32_t value) {
  const wick_pte_value *declared = &flow->method->values[value];
  return declared->kind == WICK_PTE_TENSOR ? declared->tensor : NULL;
}

// Where the exporter puts the buffers that methods share.
static inline bool wick_is_shared(const wick_pte_tensor *declared) {
  return declared->is_planned && declared->memory_id == 2;
}

#endif
