// What all importers share: the files that are being imported, and the constants in them.
#ifndef WICK_IMPORT_IMPORT_H
#define WICK_IMPORT_IMPORT_H

#include "formats/pte.h"
#include "ir/graph.h"

typedef struct wick_import {
  const wick_pte *pte;
  const wick_named_data *external;  // the .ptd files, or NULL
  const wick_op *const *ops;
} wick_import;

// As wick_op_find, among `ops` and then those that only blobs call.
const wick_op *wick_import_op(const wick_op *const *ops, const char *name, const char **found_name);

// A value that is neither a tensor nor a list, as an operand. Those give None.
wick_operand wick_import_scalar(const wick_pte_value *value);

// A dense tensor over `bytes`, in place unless they are misaligned.
wick_ir_value *wick_import_constant(wick_graph *graph, const wick_tensor *layout, wick_bytes bytes);

// Searches the .ptd files, and then the .pte file. NULL, and the graph has failed, if none has it.
const wick_named_entry *wick_import_named(const wick_import *import, wick_graph *graph,
                                          const char *key);

// The same, but a missing weight is no error.
const wick_named_entry *wick_import_find(const wick_import *import, const char *key);

// A weight's bytes. There are none if it lies in a file that was not given.
wick_bytes wick_import_bytes(const wick_import *import, wick_stored stored);

#endif
