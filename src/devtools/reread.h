// Reads a loaded model's .pte file again, for what compiling has not kept. The elements of its
// constants may be gone, and in a damaged file whose constants lie over its tables, so may those.
// So these check that what they read still fits the model.
#ifndef WICK_DEVTOOLS_REREAD_H
#define WICK_DEVTOOLS_REREAD_H

#include "import/executorch/flow.h"
#include "runtime/model.h"

wick_status wick_reread_pte(const wick_model *model, wick_arena *arena, wick_pte *pte,
                            wick_error *error);

typedef struct wick_reread {
  wick_pte pte;
  wick_import import;  // without the .ptd files
  wick_flow flow;
} wick_reread;

wick_status wick_reread_method(const wick_model *model, size_t method, wick_arena *arena,
                               wick_reread *out, wick_error *error);

#endif
