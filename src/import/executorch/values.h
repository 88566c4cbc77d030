// The values that stand for a file's values while a block is imported.
#ifndef WICK_IMPORT_EXECUTORCH_VALUES_H
#define WICK_IMPORT_EXECUTORCH_VALUES_H

#include "import/executorch/block.h"

typedef struct wick_binding {
  wick_ir_value *ir_value;
  int32_t block;  // `ir_value` is that block's
  bool is_written;
} wick_binding;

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
