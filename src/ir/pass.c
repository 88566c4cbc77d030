#include "ir/pass.h"

#include "ir/build.h"

wick_status wick_pass_run(wick_graph *graph, const wick_pass *pass, wick_pass_hook *hook) {
  if (hook && !pass->is_required && hook->skips(hook, pass)) return WICK_OK;
  if (pass->visit) wick_graph_sweep(graph, pass->visit, true);
  if (pass->run) wick_graph_note(graph, pass->run(graph));
  if (hook) hook->after(hook, pass, graph);
#ifdef WICK_VERIFIES
  wick_graph_verify(graph, pass->name);
#endif
  return graph->status;
}

static wick_ir_value *place_layouts(wick_graph *graph, wick_node *node) {
  wick_graph_place_layouts(graph, node);
  return NULL;
}

// Without optimisation even an unread node runs.
wick_status wick_place_layouts(wick_graph *graph) {
  return wick_graph_sweep(graph, place_layouts, graph->folds_constants);
}
