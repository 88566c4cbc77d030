// Two calls of one op on equal arguments become one.
#include <string.h>

#include "transforms/rewrites.h"

// What makes a literal equal to another; other values are equal only to themselves.
static uint64_t identity(const wick_ir_value *value) {
  wick_operand_kind kind = value->operand.kind;
  if (!value->is_constant || kind == WICK_TENSOR) return (uint64_t)value->id;
  return kind == WICK_NONE     ? 0
         : kind == WICK_STRING ? wick_hash_text(value->operand.string)
                               : (uint64_t)value->operand.integer;
}

static uint64_t hash_values(const wick_graph *graph, wick_ids ids, uint64_t hash) {
  for (int i = 0; i < ids.count; i++) {
    const wick_ir_value *value = wick_graph_value(graph, ids.at[i]);
    hash = value->operand.kind == WICK_LIST ? hash_values(graph, value->operand.items, hash + 1)
                                            : wick_mix(hash + identity(value));
  }
  return hash;
}

static bool same_values(const wick_graph *graph, wick_ids a, wick_ids b) {
  bool same = a.count == b.count;
  for (int i = 0; same && i < a.count; i++) {
    const wick_ir_value *x = wick_graph_value(graph, a.at[i]),
                        *y = wick_graph_value(graph, b.at[i]);
    wick_operand_kind kind = x->operand.kind;
    if (kind != y->operand.kind || x->is_constant != y->is_constant) return false;
    same = kind == WICK_LIST     ? same_values(graph, x->operand.items, y->operand.items)
           : kind == WICK_STRING ? strcmp(x->operand.string, y->operand.string) == 0
                                 : identity(x) == identity(y);
  }
  return same;
}

// Passes leave deferred calls alone, but equal scalars are worth finding only once.
static const wick_op *op_of(const wick_node *node) {
  const wick_op *op = node->deferred;
  return op && op->gives_scalar && !op->is_users ? op : node->step.op;
}

// Some ops take their dtype from the output alone.
static bool same_call(const wick_graph *graph, const wick_node *a, const wick_node *b) {
  if (op_of(a) != op_of(b) || a->step.outs.count != b->step.outs.count) return false;
  size_t size = op_of(a)->attribute_size;
  if (size && memcmp(a->step.attributes, b->step.attributes, size) != 0) return false;
  const wick_tensor *x = wick_operand_tensor(&wick_node_out(graph, a, 0)->operand);
  const wick_tensor *y = wick_operand_tensor(&wick_node_out(graph, b, 0)->operand);
  return (!x || x->dtype == y->dtype) && same_values(graph, a->step.args, b->step.args);
}

wick_ir_value *wick_eliminate_common_subexpressions(wick_graph *graph, wick_node *node) {
  wick_table *seen = wick_sweep_table(graph);  // from a call's hash to its first output
  if (!seen || op_of(node)->is_random) return NULL;
  uint64_t hash = hash_values(graph, node->step.args, wick_hash_text(op_of(node)->names[0]));
  const uint8_t *attributes = node->step.attributes;
  for (size_t i = 0; i < op_of(node)->attribute_size; i++) hash = wick_mix(hash + attributes[i]);
  wick_id earlier_out = wick_table_get(seen, hash);
  const wick_node *earlier =
      earlier_out < 0 ? NULL : wick_graph_value(graph, earlier_out)->producer;
  if (!earlier || !same_call(graph, earlier, node)) {
    wick_table_set(seen, hash, node->step.outs.at[0]);
    return NULL;
  }
  for (int i = 0; i < node->step.outs.count; i++)
    wick_graph_replace(graph, wick_node_out(graph, node, i), wick_node_out(graph, earlier, i));
  return NULL;
}
