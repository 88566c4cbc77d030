// Element-wise nodes that depend on one quantized tensor and on single numbers become a table. They
// run once, at load, on the 256 values that the tensor can have.
#include "ops/core/rules.h"
#include "transforms/quantize/q8.h"
#include "transforms/rewrites.h"

enum { MOST_NODES = 48 };  // each is counted as often as it is read

typedef struct tabulation {
  wick_ir_value *source;
  double first;  // the lowest value that it can hold
  int nodes_left;
} tabulation;

static bool is_single_value(const wick_ir_value *arg, bool may_repeat) {
  const wick_tensor *t = wick_operand_tensor(&arg->operand);
  double number = 0;
  return !t || (wick_constant_number(arg, &number) && (wick_numel(t) == 1 || may_repeat));
}

// Whether `value` is such a function of one source.
static bool find_source(const wick_graph *graph, wick_ir_value *value, tabulation *found) {
  const wick_node *node = value->producer;
  if (!node || found->nodes_left-- <= 0 || node->step.outs.count != 1) return false;
  const wick_op *op = node->step.op;
  if (op == &wick_op_q8_dequantize || op == &wick_op_lookup) {
    wick_ir_value *x = wick_node_arg(graph, node, 0);
    if (wick_made_by(graph, x, &wick_op_lookup)) return find_source(graph, x, found);
    if (found->source && found->source != x) return false;
    found->source = x;
    if (op == &wick_op_lookup) {
      const wick_lookup *table = wick_ir_tensor(wick_node_arg(graph, node, 1))->data;
      found->first = table->x_first;
    } else {
      wick_q8_params step = wick_node_q8_params(graph, node);
      found->first = step.x_zero + step.lowest;
    }
    return true;
  }
  if (!op->map.inputs || op->is_random) return false;
  for (int i = 0; i < node->step.args.count; i++) {
    wick_ir_value *arg = wick_node_arg(graph, node, i);
    if (arg->is_constant ? !is_single_value(arg, !value->is_dynamic)
                         : i >= op->map.inputs || !find_source(graph, arg, found) ||
                               !wick_same_shape(wick_ir_tensor(arg), wick_ir_tensor(value)))
      return false;
  }
  return found->source != NULL;
}

// What `value` is where the source has these values. It is no constant if a node fails.
static wick_ir_value *evaluate(wick_graph *graph, wick_ir_value *value, const wick_ir_value *source,
                               wick_ir_value *values) {
  const wick_node *node = value->producer;
  if (value == source) return values;
  if (value->is_constant) {
    const wick_tensor *t = wick_operand_tensor(&value->operand);
    if (!t || t->rank == 0) return value;
    return wick_graph_tensor(
        graph, &(wick_tensor){
                   .data = t->data, .dtype = t->dtype, .rank = 1, .sizes = {WICK_LOOKUP_ENTRIES}});
  }
  size_t count = (size_t)node->step.args.count;
  wick_ir_value **args = wick_graph_new(graph, count, sizeof(wick_ir_value *)), *out = NULL;
  for (size_t i = 0; args && i < count; i++) {
    args[i] = wick_node_arg(graph, node, (int)i);
    if (node->step.op != &wick_op_lookup || i == 0)
      args[i] = evaluate(graph, args[i], source, values);
  }
  wick_graph_call(graph, node->step.op, args, count, &wick_ir_tensor(value)->dtype, 1, &out);
  return out;
}

wick_ir_value *wick_add_lookup(wick_graph *graph, wick_ir_value *x,
                               const wick_q8_params *quantize) {
  tabulation found = {.nodes_left = MOST_NODES};
  if (wick_ir_tensor(x)->rank == 0 || !find_source(graph, x, &found)) return NULL;
  wick_dtype dtype = wick_q8_dtype(graph);
  wick_ir_value *values = wick_graph_constant(
      graph, &(wick_tensor){.dtype = dtype, .rank = 1, .sizes = {WICK_LOOKUP_ENTRIES}});
  for (int i = 0; values && i < WICK_LOOKUP_ENTRIES; i++)
    wick_store_real(wick_ir_tensor(values), i, found.first + i);

  // The portable kernels give every instruction set the same table.
  wick_cpu_context *cpu = graph->cpu, portable = *cpu;
  portable.isa = WICK_ISA_SCALAR;
  graph->cpu = &portable;
  values = wick_add_q8_step(graph, &wick_op_q8_quantize, evaluate(graph, x, found.source, values),
                            NULL, quantize, dtype);
  graph->cpu = cpu;

  wick_ir_value *table = wick_graph_constant(
      graph, &(wick_tensor){.dtype = WICK_UINT8, .rank = 1, .sizes = {sizeof(wick_lookup)}});
  if (!table || !values->is_constant) return NULL;
  wick_lookup_init(wick_ir_tensor(table)->data, dtype, (int16_t)found.first,
                   wick_ir_tensor(values)->data);
  return WICK_ADD(graph, &wick_op_lookup, found.source, table);
}
