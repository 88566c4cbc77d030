#include "backends/backend.h"

#include "transforms/transforms.h"

static bool lacks(const wick_backend *backend, const wick_op *op) {
  const wick_op *const *found = backend->lacks;
  while (*found && *found != op) found++;
  return *found != NULL;
}

wick_status wick_backend_compile(const wick_backend *backend, wick_graph *graph,
                                 wick_pass_hook *hook) {
  graph->folds_constants = true;
  for (const wick_pass *pass = wick_transforms; pass->name; pass++) {
    if (!lacks(backend, pass->makes)) WICK_TRY(wick_pass_run(graph, pass, hook));
  }
  for (const wick_pass *pass = backend->lowering; pass->name; pass++)
    WICK_TRY(wick_pass_run(graph, pass, hook));
  return WICK_OK;
}
