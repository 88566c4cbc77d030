#include "ir/defer.h"

#include "ir/fold.h"
#include "ops/core/call.h"

static const wick_op stand_in = {.names = {"wick::deferred"}, .is_random = true};

// In a list only masks count.
static bool has_elements_to_read(const wick_graph *graph, const wick_operand *arg) {
  for (int i = 0; arg->kind == WICK_LIST && i < arg->items.count; i++) {
    const wick_tensor *item = wick_operand_tensor(graph->operands[arg->items.at[i]]);
    if (item && wick_is_mask(item)) return true;
  }
  return arg->kind == WICK_TENSOR;
}

static bool shape_rule_passes(const wick_graph *graph, const wick_node *node) {
  wick_call call = wick_node_call(graph, node);
  call.error = NULL;
  return wick_call_shape(&call) == WICK_OK;
}

static bool must_defer(const wick_graph *graph, const wick_node *node) {
  const wick_op *op = node->step.op;
  for (int i = 0; i < node->step.args.count; i++) {
    const wick_ir_value *arg = wick_node_arg(graph, node, i);
    if (wick_arg_is_in(op->late_scalars, i)) continue;
    bool is_read = wick_arg_is_in(op->shape_reads, i);
    if (arg->is_unknown || (is_read && has_elements_to_read(graph, &arg->operand))) return true;
  }
  return wick_node_out(graph, node, 0)->is_dynamic && !shape_rule_passes(graph, node);
}

static void defer(wick_graph *graph, wick_node *node, const wick_dtype *dtypes) {
  const wick_op *op = node->step.op;
  if (op->gives_scalar) shape_rule_passes(graph, node);  // for the kind of its result
  for (int i = 0; i < node->step.outs.count; i++) {
    wick_ir_value *out = wick_node_out(graph, node, i);
    out->is_unknown = op->gives_scalar;
    bool is_declared = !op->gives_scalar && i < wick_result_count(&node->step);
    out->is_dynamic = !is_declared || graph->bounds[i].is_dynamic;
    if (!is_declared) continue;
    wick_tensor *tensor = out->operand.tensor;
    *tensor = *graph->bounds[i].tensor;
    tensor->dtype = dtypes[i];
    tensor->data = NULL;
  }
  wick_graph_place_layouts(graph, node);
  node->deferred = op;
  node->step.op = &stand_in;
}

wick_node *wick_graph_insert_or_defer(wick_graph *graph, const wick_op *op,
                                      wick_ir_value *const *args, size_t arg_count,
                                      const wick_dtype *dtypes, size_t out_count) {
  wick_node *node = wick_graph_new_node(graph, op, NULL, args, arg_count, dtypes, out_count);
  bool defers = node && graph->bounds && must_defer(graph, node);
  if (!node || (!defers && !wick_graph_check(graph, node))) return NULL;
  wick_graph_link(graph, node);
  if (defers) defer(graph, node, dtypes);
  return graph->status == WICK_OK ? node : NULL;
}
