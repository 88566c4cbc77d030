// Removes calls that change nothing, and joins chains of views. Views cost nothing to run, but they
// stand between the nodes that other passes look for.
#include "ops/core/rules.h"
#include "transforms/rewrites.h"

static bool changes_nothing(const wick_graph *graph, const wick_node *node) {
  const wick_op *op = node->step.op;
  if (!op->view || op == &wick_op_layout || op == &wick_op_permute) return false;
  const wick_ir_value *in = wick_node_arg(graph, node, 0), *out = wick_node_out(graph, node, 0);
  if (op == &wick_op_alias || op == &wick_op_clone || op == &wick_op_to ||
      op == &wick_op_to_dim_order) {
    return wick_ir_tensor(in)->dtype == wick_ir_tensor(out)->dtype;
  }
  bool keeps_order = wick_is_reshape(node) || op == &wick_op_expand || op == &wick_op_slice;
  return keeps_order && !out->is_dynamic &&
         wick_same_shape(wick_ir_tensor(in), wick_ir_tensor(out));
}

static wick_ir_value *join_permutes(wick_graph *graph, const wick_node *node) {
  wick_ir_value *in = wick_node_arg(graph, node, 0);
  const wick_node *inner = wick_made_by(graph, in, &wick_op_permute);
  int order[WICK_MAX_RANK], inner_order[WICK_MAX_RANK];
  if (!inner || !wick_node_arg(graph, node, 1)->is_constant ||
      !wick_node_arg(graph, inner, 1)->is_constant)
    return NULL;
  wick_permute_order(graph, node, order);
  wick_permute_order(graph, inner, inner_order);
  for (int d = 0; d < wick_ir_tensor(in)->rank; d++) order[d] = inner_order[order[d]];
  return wick_graph_permute(graph, wick_node_arg(graph, inner, 0), order);
}

// The other passes know only permutes.
static wick_ir_value *as_permute(wick_graph *graph, const wick_node *transpose) {
  wick_ir_value *in = wick_node_arg(graph, transpose, 0);
  double dims[2];
  if (!wick_constant_number(wick_node_arg(graph, transpose, 1), &dims[0]) ||
      !wick_constant_number(wick_node_arg(graph, transpose, 2), &dims[1]))
    return NULL;
  int order[WICK_MAX_RANK], rank = wick_ir_tensor(in)->rank;
  int first = wick_wrap_dim((int64_t)dims[0], rank), second = wick_wrap_dim((int64_t)dims[1], rank);
  for (int d = 0; d < WICK_MAX_RANK; d++) order[d] = d == first ? second : d == second ? first : d;
  return wick_graph_permute(graph, in, order);
}

static wick_ir_value *join_reshapes(wick_graph *graph, wick_node *node) {
  const wick_node *inner = wick_node_arg(graph, node, 0)->producer;
  const wick_ir_value *out = wick_node_out(graph, node, 0);
  if (!wick_is_reshape(inner)) return NULL;
  wick_ir_value *source = wick_node_arg(graph, inner, 0);
  if (!out->is_dynamic) return wick_graph_reshape(graph, source, wick_ir_tensor(out));
  if (node->step.op == &wick_op_view) wick_graph_set_arg(graph, node, 0, source);
  return NULL;
}

// The side that a `where` always takes, as under the mask of a model that was given none.
static wick_ir_value *chosen_side(const wick_graph *graph, const wick_node *where) {
  const wick_ir_value *condition = wick_node_arg(graph, where, 0),
                      *out = wick_node_out(graph, where, 0);
  const wick_tensor *t = wick_operand_tensor(&condition->operand);
  if (!condition->is_constant || !t || t->dtype != WICK_BOOL || wick_numel(t) == 0 ||
      out->is_dynamic)
    return NULL;
  const uint8_t *flags = t->data;
  for (int64_t i = 1, count = wick_tensor_span(t); i < count; i++) {
    if (flags[i] != flags[0]) return NULL;
  }
  wick_ir_value *side = wick_node_arg(graph, where, flags[0] ? 1 : 2);
  const wick_tensor *taken = wick_operand_tensor(&side->operand), *result = wick_ir_tensor(out);
  return taken && taken->dtype == result->dtype && wick_same_shape(taken, result) ? side : NULL;
}

wick_ir_value *wick_remove_copies(wick_graph *graph, wick_node *node) {
  double factor = 0;
  wick_ir_value *scaled = wick_with_number(graph, node, &wick_op_mul, &factor);
  return scaled && factor == 1                 ? scaled
         : changes_nothing(graph, node)        ? wick_node_arg(graph, node, 0)
         : node->step.op == &wick_op_permute   ? join_permutes(graph, node)
         : node->step.op == &wick_op_transpose ? as_permute(graph, node)
         : node->step.op == &wick_op_where     ? chosen_side(graph, node)
         : wick_is_reshape(node)               ? join_reshapes(graph, node)
                                               : NULL;
}
