// Element-wise nodes that depend on one quantized tensor and on single numbers become a table. They
// run once, at load, on the 256 values that the tensor can have.
#include "ops/core/rules.h"
#include "transforms/quantize/q8.h"
#include "transforms/rewrites.h"

enum { MOST_NODES = 48 };  // each is counted as often as it is read

typedef struct tabulation {
  wick_edge *source;
  double first;  // the lowest value that it can hold
  int nodes_left;
} tabulation;

static bool is_single_value(const wick_edge *arg, bool may_repeat) {
  const wick_tensor *t = wick_operand_tensor(&arg->operand);
  double number = 0;
  return !t || (wick_constant_number(arg, &number) && (wick_numel(t) == 1 || may_repeat));
}

// Whether `edge` is such a function of one source.
static bool find_source(const wick_graph *graph, wick_edge *edge, tabulation *found) {
  const wick_node *node = edge->producer;
  if (!node || found->nodes_left-- <= 0 || node->step.outs.count != 1) return false;
  const wick_op *op = node->step.op;
  if (op == &wick_op_from_levels || op == &wick_op_lookup) {
    wick_edge *x = wick_node_arg(graph, node, 0);
    if (wick_made_by(graph, x, &wick_op_lookup)) return find_source(graph, x, found);
    if (found->source && found->source != x) return false;
    found->source = x;
    if (op == &wick_op_lookup) {
      const wick_lookup *table = wick_edge_tensor(wick_node_arg(graph, node, 1))->data;
      found->first = table->x_first;
    } else {
      wick_level_step step = wick_node_level_step(graph, node);
      found->first = step.x_zero + step.lowest;
    }
    return true;
  }
  if (!op->map.inputs || op->is_random) return false;
  for (int i = 0; i < node->step.args.count; i++) {
    wick_edge *arg = wick_node_arg(graph, node, i);
    if (arg->is_constant ? !is_single_value(arg, !edge->is_dynamic)
                         : i >= op->map.inputs || !find_source(graph, arg, found) ||
                               !wick_same_shape(wick_edge_tensor(arg), wick_edge_tensor(edge)))
      return false;
  }
  return found->source != NULL;
}

// What `edge` is where the source has these values. It is no constant if a node fails.
static wick_edge *evaluate(wick_graph *graph, wick_edge *edge, const wick_edge *source,
                           wick_edge *values) {
  const wick_node *node = edge->producer;
  if (edge == source) return values;
  if (edge->is_constant) {
    const wick_tensor *t = wick_operand_tensor(&edge->operand);
    if (!t || t->rank == 0) return edge;
    return wick_graph_tensor(
        graph, &(wick_tensor){
                   .data = t->data, .dtype = t->dtype, .rank = 1, .sizes = {WICK_LOOKUP_ENTRIES}});
  }
  size_t count = (size_t)node->step.args.count;
  wick_edge **args = wick_graph_new(graph, count, sizeof(wick_edge *)), *out = NULL;
  for (size_t i = 0; args && i < count; i++) {
    args[i] = wick_node_arg(graph, node, (int)i);
    if (node->step.op != &wick_op_lookup || i == 0)
      args[i] = evaluate(graph, args[i], source, values);
  }
  wick_graph_call(graph, node->step.op, args, count, &wick_edge_tensor(edge)->dtype, 1, &out);
  return out;
}

wick_edge *wick_add_lookup(wick_graph *graph, wick_edge *x, const wick_level_step *quantize) {
  tabulation found = {.nodes_left = MOST_NODES};
  if (wick_edge_tensor(x)->rank == 0 || !find_source(graph, x, &found)) return NULL;
  wick_dtype dtype = wick_level_dtype(graph);
  wick_edge *values = wick_graph_constant(
      graph, &(wick_tensor){.dtype = dtype, .rank = 1, .sizes = {WICK_LOOKUP_ENTRIES}});
  for (int i = 0; values && i < WICK_LOOKUP_ENTRIES; i++)
    wick_store_real(wick_edge_tensor(values), i, found.first + i);

  // The portable kernels give every instruction set the same table.
  wick_machine *machine = graph->machine, portable = *machine;
  portable.isa = WICK_ISA_SCALAR;
  graph->machine = &portable;
  values = wick_add_level_step(graph, &wick_op_to_levels, evaluate(graph, x, found.source, values),
                               NULL, quantize, dtype);
  graph->machine = machine;

  wick_edge *table = wick_graph_constant(
      graph, &(wick_tensor){.dtype = WICK_UINT8, .rank = 1, .sizes = {sizeof(wick_lookup)}});
  if (!table || !values->is_constant) return NULL;
  wick_lookup_init(wick_edge_tensor(table)->data, dtype, (int16_t)found.first,
                   wick_edge_tensor(values)->data);
  return WICK_ADD(graph, &wick_op_lookup, found.source, table);
}
