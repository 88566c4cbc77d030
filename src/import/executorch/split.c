#include "import/executorch/split.h"

#include "ir/build.h"
#include "ops/core/call.h"
#include "ops/ops.h"

bool wick_is_split(const wick_op *op) {
  return op == &wick_op_split || op == &wick_op_split_with_sizes || op == &wick_op_unbind;
}

static wick_status check_count(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                               size_t arg_count, size_t count) {
  wick_ir_value *result = wick_graph_int(graph, 0);
  WICK_TRY(graph->status);
  wick_id ids[WICK_MAX_ARGS];
  for (size_t i = 0; i < arg_count; i++) ids[i] = args[i]->id;
  wick_node node = {.step = {.op = op,
                             .args = {ids, (int32_t)arg_count},
                             .outs = {&result->id, 1},
                             .name = graph->name,
                             .instruction = graph->instruction}};
  wick_call call = wick_node_call(graph, &node);
  WICK_TRY(wick_call_check(&call));
  // Sizes that vary need not add up at their bounds.
  bool sizes_vary = op == &wick_op_split_with_sizes && args[1]->is_dynamic;
  if (!sizes_vary) WICK_TRY(wick_call_shape(&call));
  int64_t given = sizes_vary ? args[1]->operand.items.count : result->operand.integer;
  WICK_CHECK(graph->error, given == (int64_t)count, WICK_BAD_FILE,
             "instruction %d (%s) gives %" PRId64 " tensors, but the file expects %zu",
             (int)graph->instruction, graph->name, given, count);
  return WICK_OK;
}

// A size may be known only in a run.
static wick_ir_value *add_sizes(wick_graph *graph, wick_ir_value *a, wick_ir_value *b) {
  wick_ir_value *args[] = {a, b}, *sum = NULL;
  wick_graph_call(graph, &wick_op_scalar_add, args, 2, &(wick_dtype){WICK_SCALAR_OUTPUT}, 1, &sum);
  return sum;
}

wick_ir_value **wick_import_split(wick_graph *graph, const wick_op *op, wick_ir_value *const *args,
                                  size_t arg_count, size_t count) {
  if (!wick_graph_note(graph, check_count(graph, op, args, arg_count, count))) return NULL;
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
