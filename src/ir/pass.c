#include "ir/pass.h"

#include "base/table.h"
#include "ir/build.h"
#include "ir/verify.h"

wick_status wick_pass_run(wick_graph *graph, const wick_pass *pass, wick_pass_hook *hook) {
  if (hook && !pass->is_required && hook->skips(hook, pass)) return WICK_OK;
  if (pass->visit) WICK_TRY(wick_graph_sweep(graph, pass->visit, NULL, true));
  if (pass->run) WICK_TRY(pass->run(graph));
  if (hook) hook->after(hook, pass, graph);
#ifdef WICK_VERIFIES
  WICK_TRY(wick_graph_verify(graph, pass->name));
#endif
  return graph->status;
}

wick_status wick_sweep_with_table(wick_graph *graph, wick_visit *visit) {
  wick_table table;
  if (!wick_table_init(&table, graph->arena, (size_t)graph->node_count))
    return wick_memory_failure(graph->arena->memory, graph->error);
  return wick_graph_sweep(graph, visit, &table, true);
}

static void place_layouts(wick_graph *graph, wick_node *node, void *context) {
  (void)context;
  wick_graph_place_layouts(graph, node);
}

// Without optimisation even an unread node runs.
wick_status wick_place_layouts(wick_graph *graph) {
  return wick_graph_sweep(graph, place_layouts, NULL, graph->folds_constants);
}
