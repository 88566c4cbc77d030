#include "import/executorch/expand_attention.h"

#include "ir/build.h"
#include "ops/ops.h"

enum { QUERY, KEY, VALUE, KEY_CACHE, VALUE_CACHE, START, LENGTH, MASK, DROPOUT, IS_CAUSAL, SCALE };

void wick_expand_attention(wick_graph *graph, wick_node *node, wick_ir_value *const *args,
                           wick_ir_value **outs) {
  const wick_pte_tensor *const *declared = graph->declared;
  for (int i = 0; i < 2; i++) {
    graph->declared = declared ? declared + 1 + i : NULL;
    outs[1 + i] =
        WICK_ADD(graph, &wick_op_update_cache, args[KEY + i], args[KEY_CACHE + i], args[START]);
  }
  graph->declared = declared;
  outs[0] = WICK_ADD(graph, &wick_op_custom_sdpa, args[QUERY], outs[1], outs[2], args[START],
                     args[MASK], args[DROPOUT], args[IS_CAUSAL], args[SCALE]);
  if (outs[0]) wick_graph_withdraw(graph, node);
}
