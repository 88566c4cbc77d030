#include "backends/backend.h"

#include "transforms/rewrites.h"

bool wick_op_is_among(const wick_op *op, const wick_op *const *ops) {
  while (*ops && *ops != op) ops++;
  return *ops != NULL;
}

const wick_pass *wick_backend_pass(const wick_backend *backend, size_t index) {
  for (const wick_pass *pass = wick_transforms; pass->name; pass++) {
    if (!wick_op_is_among(pass->makes, backend->lacks) && index-- == 0) return pass;
  }
  return backend->lowering[index].name ? &backend->lowering[index] : NULL;
}

wick_status wick_backend_compile(const wick_backend *backend, wick_graph *graph,
                                 wick_pass_hook *hook) {
  graph->folds_constants = true;
  for (const wick_pass *pass = wick_transforms; pass->name; pass++) {
    if (!wick_op_is_among(pass->makes, backend->lacks)) WICK_TRY(wick_pass_run(graph, pass, hook));
  }
  for (const wick_pass *pass = backend->lowering; pass->name; pass++)
    WICK_TRY(wick_pass_run(graph, pass, hook));
  return WICK_OK;
}
