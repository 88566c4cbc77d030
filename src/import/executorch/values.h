// The state of the importer: which IR value holds each of the file's values in the present block.
#ifndef WICK_IMPORT_EXECUTORCH_VALUES_H
#define WICK_IMPORT_EXECUTORCH_VALUES_H

#include "import/executorch/flow.h"

typedef struct wick_binding {
  wick_ir_value *ir_value;
  int32_t block;  // `ir_value` is that block's
  bool is_written;
} wick_binding;

// What follows a block, and what its graph's last outputs are for.
typedef enum wick_exit {
  WICK_EXIT_NEXT,
  WICK_EXIT_JUMP,    // a condition: if it is false, block `target` is next
  WICK_EXIT_APPEND,  // a tensor and an index: it becomes that row, the last, of variable `target`
  WICK_EXIT_RETURN,  // the method's outputs
} wick_exit;

// How a block's graph joins the others.
typedef struct wick_links {
  wick_ids reads;   // the variable for each input
  wick_ids writes;  // the variable for each of the first outputs
  wick_exit exit;
  int32_t target;
  int32_t instruction;  // its last
} wick_links;

// Goes through a method's blocks in order.
typedef struct wick_importer {
  const wick_flow *flow;
  wick_binding *bindings;  // for each of the file's values
  int32_t block;
  size_t next_instruction;
  wick_graph *graph;
  wick_links *links;
} wick_importer;

// A variable that the block has not yet read or written becomes an input of the graph. -1 is None.
wick_ir_value *wick_import_read(wick_importer *self, int32_t index);

// Checks `ir_value` against what the file declares. It does nothing once the graph has failed.
wick_status wick_import_write(wick_importer *self, int32_t index, wick_ir_value *ir_value);

void wick_import_add_output(wick_graph *graph, wick_ir_value *ir_value);

// Gives the graph an output for each variable that the block has written and a later one may read.
void wick_import_commit(wick_importer *self, bool is_last);

// A variable's dtype, largest shape and layout.
wick_pte_tensor wick_variable_tensor(const wick_flow *flow, int32_t index);

// The bytes that a tensor of state starts with, or NULL for zeros.
wick_status wick_import_initial(const wick_import *import, const wick_pte_tensor *declared,
                                const void **data, wick_error *error);

#endif
