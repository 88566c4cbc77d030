// Reads a loaded model's .pte file again, for what compiling has not kept. The elements of its
// constants may be gone, and in a damaged file whose constants lie over its tables, so may those.
// So these check that what they read still fits the model.
#ifndef WICK_RUNTIME_PARSED_MODEL_H
#define WICK_RUNTIME_PARSED_MODEL_H

#include "import/executorch/flow.h"
#include "runtime/model.h"

wick_status wick_parse_model(const wick_model *model, wick_arena *arena, wick_pte *pte,
                             wick_error *error);

typedef struct wick_parsed_method {
  wick_pte pte;
  wick_import import;  // without the .ptd files
  wick_flow flow;
} wick_parsed_method;

wick_status wick_parse_method(const wick_model *model, size_t method, wick_arena *arena,
                              wick_parsed_method *out, wick_error *error);

#endif
