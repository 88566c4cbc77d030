// Element-wise float32 nodes that feed only each other become one pass over memory.
#include <math.h>

#include "ops/fused/elementwise.h"
#include "transforms/rewrites.h"

enum { MOST_INSTRUCTIONS = 24 };

typedef struct expression {
  wick_ir_value *inputs[WICK_MAP_INPUTS];
  int64_t program[2 * MOST_INSTRUCTIONS];
  double bounds[2 * MOST_INSTRUCTIONS];
  int input_count, length, bound_count, depth, nodes;
} expression;

// Each of these returns false when the chain has no room.
static bool emit(expression *self, wick_expression_code code, int64_t operand) {
  self->depth += code == WICK_EXPRESSION_PUSH ? 1 : code == WICK_EXPRESSION_BINARY ? -1 : 0;
  if (self->length == 2 * MOST_INSTRUCTIONS || self->depth > WICK_EXPRESSION_DEPTH) return false;
  self->program[self->length++] = code;
  self->program[self->length++] = operand;
  return true;
}

static bool emit_unary(expression *self, double min, double max, int64_t function) {
  if (!emit(self, WICK_EXPRESSION_UNARY, function)) return false;
  self->bounds[self->bound_count++] = min;
  self->bounds[self->bound_count++] = max;
  return true;
}

static bool emit_input(expression *self, wick_ir_value *value) {
  int index = 0;
  while (index < self->input_count && self->inputs[index] != value) index++;
  if (index == WICK_MAP_INPUTS) return false;
  if (index == self->input_count) self->inputs[self->input_count++] = value;
  return emit(self, WICK_EXPRESSION_PUSH, index);
}

static bool emit_expression(const wick_graph *graph, expression *self, const wick_node *node) {
  wick_call call = wick_node_call(graph, node);
  bool fits = true;
  for (int i = 0, bound = 0; fits && i < wick_arg_length(&call, WICK_EXPRESSION_PROGRAM); i += 2) {
    int64_t code = wick_arg_int_at(&call, WICK_EXPRESSION_PROGRAM, i),
            operand = wick_arg_int_at(&call, WICK_EXPRESSION_PROGRAM, i + 1);
    if (code == WICK_EXPRESSION_UNARY) {
      fits = emit_unary(self, wick_arg_item(&call, WICK_EXPRESSION_BOUNDS, bound)->real,
                        wick_arg_item(&call, WICK_EXPRESSION_BOUNDS, bound + 1)->real, operand);
      bound += 2;
    } else {
      fits = code == WICK_EXPRESSION_PUSH
                 ? emit_input(self, wick_node_arg(graph, node, (int)operand))
                 : emit(self, WICK_EXPRESSION_BINARY, operand);
    }
  }
  return fits;
}

// What a node that a chain can hold does.
typedef struct expression_link {
  int operands;  // 0 if it is no such node
  wick_binary binary;
  wick_unary function;
  double min, max;
} expression_link;

static expression_link read_link(const wick_graph *graph, const wick_node *node) {
  double min = 0, max = 0;
  if (wick_clamp_bounds(graph, node, &min, &max))
    return (expression_link){.operands = 1, .min = min, .max = max};
  expression_link found = {.operands = 1, .min = -INFINITY, .max = INFINITY};
  if (!node->step.op->map.inputs || !wick_is_f32(wick_node_out(graph, node, 0)))
    return (expression_link){0};
  wick_call call = wick_node_call(graph, node);
  found.function = wick_constant_function(graph, node);
  if (found.function != WICK_UNARY_NONE) return found;
  found.binary = wick_binary_operation(&call);
  bool has_alpha = node->step.args.count == 3 && !wick_is_number(wick_node_arg(graph, node, 2), 1);
  found.operands = found.binary == WICK_BINARY_COUNT || has_alpha ? 0 : 2;
  return found;
}

static bool emit_node(const wick_graph *graph, expression *self, const wick_node *node,
                      bool takes_producers);

// A producer is taken in only if that computes none of its elements twice.
static bool emit_operand(const wick_graph *graph, expression *self, wick_ir_value *value,
                         const wick_tensor *result) {
  const wick_node *producer = value->producer;
  if (producer && value->uses == 1 && wick_is_f32(value) &&
      wick_same_shape(wick_ir_tensor(value), result)) {
    expression longer = *self;
    longer.nodes++;
    if (producer->step.op == &wick_op_elementwise ? emit_expression(graph, &longer, producer)
                                                  : emit_node(graph, &longer, producer, false)) {
      *self = longer;
      return true;
    }
  }
  return emit_input(self, value);
}

static bool emit_node(const wick_graph *graph, expression *self, const wick_node *node,
                      bool takes_producers) {
  expression_link step = read_link(graph, node);
  const wick_ir_value *out = wick_node_out(graph, node, 0);
  for (int i = 0; i < step.operands; i++) {
    wick_ir_value *arg = wick_node_arg(graph, node, i);
    if (arg->operand.kind == WICK_TENSOR && !wick_is_f32(arg)) return false;
    if (!(takes_producers ? emit_operand(graph, self, arg, wick_ir_tensor(out))
                          : emit_input(self, arg)))
      return false;
  }
  return step.operands == 2 ? emit(self, WICK_EXPRESSION_BINARY, step.binary)
                            : step.operands && emit_unary(self, step.min, step.max, step.function);
}

void wick_fuse_elementwise(wick_graph *graph, wick_node *node, void *context) {
  (void)context;
  expression fused = {.nodes = 1};
  if (!emit_node(graph, &fused, node, true) || fused.nodes == 1) return;
  wick_ir_value *args[WICK_EXPRESSION_ARGS], *none = wick_graph_none(graph);
  for (int i = 0; i < WICK_MAP_INPUTS; i++)
    args[i] = i < fused.input_count ? fused.inputs[i] : none;
  args[WICK_EXPRESSION_PROGRAM] = wick_graph_ints(graph, fused.program, (size_t)fused.length);
  args[WICK_EXPRESSION_BOUNDS] = wick_graph_reals(graph, fused.bounds, (size_t)fused.bound_count);
  wick_graph_replace(graph, wick_node_out(graph, node, 0),
                     wick_graph_add(graph, &wick_op_elementwise, args, WICK_COUNT(args)));
}
