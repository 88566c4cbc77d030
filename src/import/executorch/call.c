#include "import/executorch/call.h"

#include "import/cadence/expand.h"
#include "import/executorch/expand_quantized.h"
#include "ir/build.h"
#include "ir/defer.h"
#include "ops/ops.h"

// Two cache updates, and the attention that reads them.
static void expand_attention(wick_graph *graph, wick_ir_value *const *args, wick_ir_value **outs) {
  enum {
    QUERY,
    KEY,
    VALUE,
    KEY_CACHE,
    VALUE_CACHE,
    START,
    LENGTH,
    MASK,
    DROPOUT,
    IS_CAUSAL,
    SCALE
  };
  const wick_bound *bounds = graph->bounds;
  for (int i = 0; i < 2; i++) {
    graph->bounds = bounds ? bounds + 1 + i : NULL;
    outs[1 + i] =
        WICK_ADD(graph, &wick_op_update_cache, args[KEY + i], args[KEY_CACHE + i], args[START]);
  }
  graph->bounds = bounds;
  outs[0] = WICK_ADD(graph, &wick_op_custom_sdpa, args[QUERY], outs[1], outs[2], args[START],
                     args[MASK], args[DROPOUT], args[IS_CAUSAL], args[SCALE]);
}

// The composite's own node checks the arguments and gives the dtypes, and is then withdrawn.
static void expand(wick_graph *graph, const wick_op *op, wick_node *node,
                   wick_ir_value *const *args, wick_ir_value **outs) {
  bool needs_shapes = op != &wick_op_sdpa_with_kv_cache && op != &wick_op_quantized_add;
  if (node->deferred && needs_shapes) {  // if its rule has failed, this tells why
    node->step.op = op;
    if (!wick_graph_shape(graph, node)) return;
  }
  if (op == &wick_op_sdpa_with_kv_cache) {
    expand_attention(graph, args, outs);
  } else if (wick_as_cadence_op(op)) {
    outs[0] = wick_expand_cadence(graph, node, args);
  } else {
    wick_dtype dtype = wick_ir_tensor(wick_node_out(graph, node, 0))->dtype;
    outs[0] = wick_graph_cast(graph, wick_expand_quantized(graph, op, args), dtype);
  }
  if (outs[0]) wick_graph_withdraw(graph, node);
}

bool wick_import_call(wick_graph *graph, const wick_op *op, wick_ir_value **args, size_t arg_count,
                      const int *order, const wick_dtype *dtypes, size_t out_count,
                      wick_ir_value **outs) {
  if (op == &wick_op_sdpa_with_kv_cache || wick_as_cadence_op(op) ||
      wick_is_quantized_composite(op)) {
    wick_node *node = wick_graph_insert_or_defer(graph, op, args, arg_count, dtypes, out_count);
    if (node) expand(graph, op, node, args, outs);
    return node && graph->status == WICK_OK;
  }
  if (!order || !wick_op_builtin(op)->reads_storage)
    return wick_graph_call(graph, op, args, arg_count, dtypes, out_count, outs);
  // An op that updates the argument keeps its dimensions. The others take it as one row.
  bool updates = wick_op_builtin(op)->updates_part;
  args[0] = wick_graph_permute(graph, args[0], order);
  if (!updates) args[0] = WICK_ADD(graph, &wick_op_view, args[0], WICK_INTS(graph, -1));
  if (!wick_graph_call(graph, op, args, arg_count, dtypes, out_count, outs)) return false;
  if (updates) outs[0] = wick_graph_unpermute(graph, outs[0], order);
  return graph->status == WICK_OK;
}
