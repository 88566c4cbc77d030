#include "import/cadence/expand.h"

#include "import/cadence/call.h"

wick_ir_value *wick_expand_cadence(wick_graph *graph, wick_node *node, wick_ir_value *const *args) {
  wick_cadence_kind kind = wick_as_cadence_op(node->step.op)->kind;
  wick_cadence_call self = {
      graph, node, args,
      kind == WICK_CADENCE_CONV_CHANNELS_LAST || kind == WICK_CADENCE_MAX_POOL_CHANNELS_LAST};
  for (int i = 0; i < node->step.args.count; i++) {
    if (args[i]->is_unknown) wick_cadence_refuse(&self, i, "must be a constant");
  }
  if (graph->status != WICK_OK) return NULL;
  wick_cadence_expander *expand = wick_cadence_layers[kind];
  if (!expand) expand = wick_cadence_windows[kind];
  if (!expand) expand = wick_cadence_elements[kind];
  graph->bounds = NULL;  // which are not true of the parts
  return expand(&self);
}
