// Concatenations of concatenations along one dimension become one. XNNPACK's files join five
// tensors at a time, and so would copy the first ones again and again. One of a single tensor is
// that tensor.
#include "ops/core/rules.h"
#include "transforms/rewrites.h"

enum { MOST_PARTS = 256 };  // each link of a chain copies the list

static int joined_dim(const wick_graph *graph, const wick_node *cat) {
  const wick_ir_value *dim = wick_node_arg(graph, cat, 1);
  int rank = wick_ir_tensor(wick_node_out(graph, cat, 0))->rank;
  return dim->is_constant ? wick_wrap_dim(dim->operand.integer, rank) : -1;
}

// The parts of `part` if it is a concatenation like `cat` that converts nothing, and otherwise
// none.
static wick_ids inner_parts(const wick_graph *graph, const wick_node *cat,
                            const wick_ir_value *part) {
  const wick_node *inner = wick_only_made_by(graph, part, &wick_op_cat);
  if (!inner || joined_dim(graph, inner) != joined_dim(graph, cat)) return (wick_ids){0};
  const wick_tensor *whole = wick_ir_tensor(wick_node_out(graph, cat, 0));
  wick_ids parts = wick_node_arg(graph, inner, 0)->operand.items;
  for (int i = 0; i < parts.count; i++) {
    const wick_tensor *t = wick_ir_tensor(wick_graph_value(graph, parts.at[i]));
    if (t->dtype != whole->dtype || t->rank != whole->rank) return (wick_ids){0};
  }
  return parts;
}

wick_ir_value *wick_join_concatenations(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_cat || joined_dim(graph, node) < 0) return NULL;
  wick_ids given = wick_node_arg(graph, node, 0)->operand.items;
  wick_ir_value *parts[MOST_PARTS], *first = wick_graph_value(graph, given.at[0]);
  if (given.count == 1 &&
      wick_ir_tensor(first)->dtype == wick_ir_tensor(wick_node_out(graph, node, 0))->dtype)
    return first;
  int count = 0;
  for (int i = 0; i < given.count; i++) {
    wick_ids inner = inner_parts(graph, node, wick_graph_value(graph, given.at[i]));
    if (inner.count == 0) inner = (wick_ids){&given.at[i], 1};
    if (inner.count > MOST_PARTS - count) return NULL;
    for (int j = 0; j < inner.count; j++) parts[count++] = wick_graph_value(graph, inner.at[j]);
  }
  if (count > given.count)
    wick_graph_set_arg(graph, node, 0, wick_graph_list(graph, parts, (size_t)count));
  return NULL;
}
