// Element-wise nodes that depend on one quantized tensor and on single numbers become a table. They
// run once, at load, on the 256 values that the tensor can have.
#include <string.h>

#include "ops/core/rules.h"
#include "transforms/quantize/q8.h"
#include "transforms/rewrites.h"

enum { MOST_NODES = 48 };  // each is counted as often as it is read

typedef struct tabulation {
  wick_ir_value *source;
  int32_t zero;  // its zero point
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
    found->zero = op == &wick_op_lookup
                      ? ((const wick_lookup_attributes *)node->step.attributes)->x_zero
                      : wick_q8_of(node)->params.x_zero;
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
  for (size_t i = 0; args && i < count; i++)
    args[i] = evaluate(graph, wick_node_arg(graph, node, (int)i), source, values);
  wick_dtype dtype = wick_ir_tensor(value)->dtype;
  if (node->step.attributes)
    return wick_graph_add_with(graph, node->step.op, node->step.attributes, args, count, dtype);
  wick_graph_call(graph, node->step.op, args, count, &dtype, 1, &out);
  return out;
}

wick_ir_value *wick_add_lookup(wick_graph *graph, wick_ir_value *x,
                               const wick_q8_attributes *quantize) {
  tabulation found = {.nodes_left = MOST_NODES};
  if (wick_ir_tensor(x)->rank == 0 || !find_source(graph, x, &found)) return NULL;
  wick_ir_value *values = wick_graph_constant(
      graph, &(wick_tensor){.dtype = WICK_UINT8, .rank = 1, .sizes = {WICK_LOOKUP_ENTRIES}});
  for (int i = 0; values && i < WICK_LOOKUP_ENTRIES; i++)
    wick_store_real(wick_ir_tensor(values), i, i);

  // Vector kernels may differ in the last bit of a function. The portable ones fold these nodes,
  // so that the table does not depend on the machine that loads the model.
  wick_cpu_context *cpu = graph->cpu, portable = *cpu;
  portable.isa = WICK_ISA_SCALAR;
  graph->cpu = &portable;
  values = wick_add_q8(graph, &wick_op_q8_quantize, evaluate(graph, x, found.source, values), NULL,
                       quantize, WICK_UINT8);
  graph->cpu = cpu;

  if (!values || !values->is_constant) return NULL;
  wick_lookup_attributes table = {.x_zero = found.zero, .y_zero = quantize->params.y_zero};
  memcpy(table.entries, wick_ir_tensor(values)->data, sizeof table.entries);
  wick_ir_value *args[] = {found.source, wick_graph_none(graph)};
  return wick_graph_add_with(graph, &wick_op_lookup, &table, args, 2, WICK_UINT8);
}
