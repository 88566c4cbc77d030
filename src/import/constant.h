// Constants whose elements lie in a file.
#ifndef WICK_IMPORT_CONSTANT_H
#define WICK_IMPORT_CONSTANT_H

#include "import/import.h"

// A dense tensor over `bytes`, in place unless they are misaligned.
wick_ir_value *wick_import_constant(wick_graph *graph, const wick_tensor *layout, wick_bytes bytes);

// Searches the .ptd files, and then the .pte file. NULL, and the graph has failed, if none has it.
const wick_named_entry *wick_import_named(const wick_import *import, wick_graph *graph,
                                          const char *key);

// The same, but a missing weight is no error.
const wick_named_entry *wick_import_find(const wick_import *import, const char *key);

#endif
