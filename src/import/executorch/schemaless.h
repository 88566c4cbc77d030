// Adds a call of a user's operator that has no schema.
#ifndef WICK_IMPORT_EXECUTORCH_SCHEMALESS_H
#define WICK_IMPORT_EXECUTORCH_SCHEMALESS_H

#include "import/executorch/values.h"
#include "wick/op.h"

// Gives WICK_DECLINED, and leaves nothing in the graph that is read, if no operator takes the call.
wick_status wick_import_schemaless(wick_importer *self, const wick_pte_instruction *instruction);

#endif
