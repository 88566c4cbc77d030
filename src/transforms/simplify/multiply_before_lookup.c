// Products with rows that are looked up in a small table become lookups among the products with
// the whole table. Attention by relative positions has a row for each pair of tokens, which is far
// more than the table has.
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

// Copying a looked-up element, and reading it back, costs about this many multiply-adds.
enum { LOOKUP_COST = 64, MOST_VIEWS = 8 };

// The embedding of which `value` is a view that nothing else reads, or NULL. `view` gets the
// strides that it has in that dense result.
static const wick_node *find_lookup(const wick_graph *graph, const wick_ir_value *value, int views,
                                    wick_tensor *view) {
  const wick_node *node = value->producer;
  *view = *wick_ir_tensor(value);
  wick_tensor_lay_out(view, NULL);
  if (!node || value->uses != 1 || value->is_dynamic) return NULL;
  if (node->step.op == &wick_op_embedding) return node;
  bool is_permute = node->step.op == &wick_op_permute && wick_has_constant_options(graph, node);
  if (views == MOST_VIEWS || !(is_permute || wick_is_reshape(node))) return NULL;
  wick_tensor source;
  const wick_node *lookup = find_lookup(graph, wick_node_arg(graph, node, 0), views + 1, &source);
  if (!lookup || !is_permute) return lookup && wick_tensor_reshape(&source, view) ? lookup : NULL;
  int order[WICK_MAX_RANK];
  wick_permute_order(graph, node, order);
  for (int d = 0; d < view->rank; d++) view->strides[d] = source.strides[order[d]];
  return lookup;
}

static wick_ir_value *reshape(wick_graph *graph, wick_ir_value *value, wick_tensor like) {
  return wick_graph_reshape(graph, value, &like);
}

wick_ir_value *wick_multiply_before_lookup(wick_graph *graph, wick_node *node) {
  if ((node->step.op != &wick_op_bmm && node->step.op != &wick_op_matmul) ||
      wick_node_out(graph, node, 0)->is_dynamic)
    return NULL;
  wick_tensor right;
  const wick_node *lookup = find_lookup(graph, wick_node_arg(graph, node, 1), 0, &right);
  if (!lookup || right.rank != 3) return NULL;
  wick_ir_value *left = wick_node_arg(graph, node, 0), *table = wick_node_arg(graph, lookup, 0),
                *indices = wick_node_arg(graph, lookup, 1);
  int64_t batch = right.sizes[0], depth = right.sizes[1], columns = right.sizes[2],
          rows = wick_ir_tensor(left)->sizes[1], entries = wick_ir_tensor(table)->sizes[0];
  wick_tensor wanted = right;
  wick_tensor_lay_out(&wanted, (const int[]){0, 2, 1});
  if (wick_ir_tensor(left)->rank != 3 || wick_ir_tensor(left)->sizes[0] != batch ||
      !wick_is_weight(table) || wick_ir_tensor(table)->sizes[1] != depth ||
      wick_ir_tensor(indices)->dtype != WICK_INT64 || !wick_same_layout(&right, &wanted) ||
      wick_numel(wick_ir_tensor(wick_node_out(graph, node, 0))) == 0 ||
      wick_size_mul(entries, rows) >= wick_size_mul(columns, rows + LOOKUP_COST))
    return NULL;
  wick_ir_value *no = wick_graph_literal(graph, (wick_operand){.kind = WICK_BOOLEAN});
  wick_ir_value *sides[] = {
      reshape(graph, left, (wick_tensor){.rank = 2, .sizes = {batch * rows, depth}}),
      wick_graph_permute(graph, table, (const int[]){1, 0})};
  wick_ir_value *products =
      wick_graph_add_with(graph, &wick_op_mm, NULL, sides, 2, wick_ir_tensor(table)->dtype);
  products = reshape(graph, products, (wick_tensor){.rank = 3, .sizes = {batch, rows, entries}});
  indices = reshape(graph, indices, (wick_tensor){.rank = 3, .sizes = {batch, 1, columns}});
  indices = WICK_ADD(graph, &wick_op_expand, indices, WICK_INTS(graph, batch, rows, columns), no);
  return WICK_ADD(graph, &wick_op_gather, products, wick_graph_int(graph, 2), indices, no);
}
