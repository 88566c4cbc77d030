#include "import/executorch/split.h"

#include "ir/build.h"
#include "ops/ops.h"

bool wick_is_split(const wick_op *op) {
  return op == &wick_op_split || op == &wick_op_split_with_sizes || op == &wick_op_unbind;
}

size_t wick_split_count(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                        size_t arg_count) {
  const wick_node *node =
      wick_graph_new_node(graph, op, NULL, args, arg_count, &(wick_dtype){WICK_SCALAR_OUTPUT}, 1);
  if (!node) return 0;
  // Sizes that vary need not add up at their bounds.
  if (op == &wick_op_split_with_sizes && args[1]->is_dynamic)
    return (size_t)args[1]->operand.items.count;
  return wick_graph_shape(graph, node) ? (size_t)wick_node_out(graph, node, 0)->operand.integer : 0;
}

// A size may be known only in a run.
static wick_ir_value *add_sizes(wick_graph *graph, wick_ir_value *a, wick_ir_value *b) {
  wick_ir_value *args[] = {a, b}, *sum = NULL;
  wick_graph_call(graph, &wick_op_scalar_add, args, 2, &(wick_dtype){WICK_SCALAR_OUTPUT}, 1, &sum);
  return sum;
}

wick_ir_value **wick_import_split(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                                  size_t arg_count, size_t count) {
  wick_ir_value **pieces = wick_graph_new(graph, count + 1, sizeof(wick_ir_value *));
  wick_ir_value *dim = args[arg_count - 1], *start = wick_graph_int(graph, 0);
  const wick_bound *bounds = graph->bounds;
  for (size_t i = 0; graph->status == WICK_OK && i < count; i++) {
    graph->bounds = bounds ? bounds + i : NULL;
    if (op == &wick_op_unbind) {
      pieces[i] = WICK_ADD(graph, &wick_op_select, args[0], dim, wick_graph_int(graph, (int64_t)i));
      continue;
    }
    wick_ir_value *size =
        op == &wick_op_split ? args[1] : wick_graph_value(graph, args[1]->operand.items.at[i]);
    wick_ir_value *end = add_sizes(graph, start, size);
    pieces[i] = WICK_ADD(graph, &wick_op_slice, args[0], dim, start, end, wick_graph_int(graph, 1));
    start = end;
  }
  return graph->status == WICK_OK ? pieces : NULL;
}
