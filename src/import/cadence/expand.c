#include "import/cadence/expand.h"

#include "import/cadence/call.h"

static wick_cadence_expander *const expanders[] = {
#define CADENCE_KIND(kind, expander, ...) wick_cadence_expand_##expander,
#include "ops/cadence/kinds.def"
#undef CADENCE_KIND
};

wick_ir_value *wick_expand_cadence(wick_graph *graph, wick_node *node, wick_ir_value *const *args) {
  wick_cadence_kind kind = wick_as_cadence_op(node->step.op)->kind;
  wick_cadence_call self = {
      graph, node, args,
      kind == WICK_CADENCE_CONV_CHANNELS_LAST || kind == WICK_CADENCE_MAX_POOL_CHANNELS_LAST};
  for (int i = 0; i < node->step.args.count; i++) {
    if (args[i]->is_unknown) wick_cadence_refuse(&self, i, "must be a constant");
  }
  if (graph->status != WICK_OK) return NULL;
  graph->bounds = NULL;  // which are not true of the parts
  return expanders[kind](&self);
}
