#include "backends/backend.h"

#include "transforms/rewrites.h"

static bool lacks(const wick_backend *backend, const wick_op *op) {
  const wick_op *const *found = backend->lacks;
  while (*found && *found != op) found++;
  return *found != NULL;
}

const wick_pass *wick_backend_pass(const wick_backend *backend, size_t index) {
  for (const wick_pass *pass = wick_transforms; pass->name; pass++) {
    if (!lacks(backend, pass->makes) && index-- == 0) return pass;
  }
  return backend->lowering[index].name ? &backend->lowering[index] : NULL;
}

wick_status wick_backend_compile(const wick_backend *backend, wick_graph *graph,
                                 wick_pass_hook *hook) {
  graph->folds_constants = true;
  const wick_pass *pass = NULL;
  for (size_t i = 0; (pass = wick_backend_pass(backend, i)) != NULL; i++)
    WICK_TRY(wick_pass_run(graph, pass, hook));
  return WICK_OK;
}
