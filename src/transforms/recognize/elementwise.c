// Element-wise nodes of floats that feed only each other, with the casts between them and the masks
// that they make or use, become one pass over memory. Half types keep each of their roundings.
#include <math.h>

#include "ops/core/map.h"
#include "ops/fused/elementwise.h"
#include "transforms/rewrites.h"

typedef wick_expression_instruction instruction;

typedef struct builder {
  wick_expression expression;
  wick_ir_value *inputs[WICK_MAP_INPUTS];
  int input_count, depth, nodes;
} builder;

// Each of these returns false when the expression has no room.
static bool emit(builder *self, instruction next) {
  self->depth += wick_expression_growth(&next);
  if (self->expression.length == WICK_EXPRESSION_LENGTH || self->depth > WICK_EXPRESSION_DEPTH)
    return false;
  self->expression.instructions[self->expression.length++] = next;
  return true;
}

// Rounds the top of the stack, if `dtype` is a half type.
static bool emit_rounding(builder *self, wick_dtype dtype) {
  instruction *last = &self->expression.instructions[self->expression.length - 1];
  if (!wick_is_half(dtype)) return true;
  if (last->half && last->half != dtype) return false;
  last->half = dtype;
  return true;
}

static bool emit_input(builder *self, wick_ir_value *value) {
  int16_t index = 0;
  while (index < self->input_count && self->inputs[index] != value) index++;
  if (index == WICK_MAP_INPUTS) return false;
  if (index == self->input_count) self->inputs[self->input_count++] = value;
  return emit(self, (instruction){.code = WICK_EXPRESSION_PUSH, .operand = index});
}

static bool emit_expression(const wick_graph *graph, builder *self, const wick_node *node) {
  const wick_expression *inner = node->step.attributes;
  bool fits = true;
  for (int i = 0; fits && i < inner->length; i++) {
    instruction next = inner->instructions[i];
    fits = next.code == WICK_EXPRESSION_PUSH
               ? emit_input(self, wick_node_arg(graph, node, next.operand)) &&
                     emit_rounding(self, next.half)
               : emit(self, next);
  }
  return fits;
}

static bool is_mask(const wick_ir_value *value) {
  return value->operand.kind == WICK_TENSOR && wick_ir_tensor(value)->dtype == WICK_BOOL;
}

// Integers would be rounded, and a mask is compared with a number in the number's type.
static bool computes_in_floats(const wick_graph *graph, const wick_node *node, bool has_own_loop) {
  const wick_ir_value *out = wick_node_out(graph, node, 0);
  if (has_own_loop) return wick_is_float(out);
  bool has_floats = false, has_numbers = false;
  for (int i = 0; i < node->step.op->map.inputs; i++) {
    has_floats |= wick_is_float(wick_node_arg(graph, node, i));
    has_numbers |= wick_node_arg(graph, node, i)->operand.kind != WICK_TENSOR;
  }
  return is_mask(out) && (has_floats || !has_numbers);
}

static int read_loop(const wick_graph *graph, const wick_node *node, instruction *found) {
  int16_t index = 0;
  const wick_op *op = node->step.op;
  while (wick_expression_loops[index].op && wick_expression_loops[index].op != op) index++;
  if (!wick_expression_loops[index].op ||
      !computes_in_floats(graph, node, !wick_expression_loops[index].loop))
    return 0;
  // An exponent that comes at run time may turn out to ask for a square root.
  if (op == &wick_op_pow && !wick_has_constant_options(graph, node)) return 0;
  *found = (instruction){.code = WICK_EXPRESSION_LOOP, .operand = index};
  return op->map.inputs;
}

// Finds the instruction that does a node's work. Returns how many operands it has, or 0 for none.
static int read_instruction(const wick_graph *graph, const wick_node *node, instruction *found) {
  double min = 0, max = 0;
  if (wick_clamp_bounds(graph, node, &min, &max)) {
    *found = (instruction){WICK_EXPRESSION_UNARY, WICK_UNARY_NONE, (float)min, (float)max, 0};
    return 1;
  }
  if (!node->step.op->map.inputs) return 0;
  if (!wick_is_float(wick_node_out(graph, node, 0))) return read_loop(graph, node, found);
  wick_unary function = wick_constant_function(graph, node);
  *found = (instruction){WICK_EXPRESSION_UNARY, (int16_t)function, -INFINITY, INFINITY, 0};
  if (function != WICK_UNARY_NONE) return 1;
  wick_call call = wick_node_call(graph, node);
  wick_binary binary = wick_binary_operation(&call);
  if (binary == WICK_BINARY_COUNT) return read_loop(graph, node, found);
  *found = (instruction){.code = WICK_EXPRESSION_BINARY, .operand = (int16_t)binary};
  bool has_alpha = node->step.args.count == 3 && !wick_is_number(wick_node_arg(graph, node, 2), 1);
  return has_alpha ? 0 : 2;
}

// Whether an instruction's result needs no more digits than its operands have.
static bool is_exact(const wick_node *node, const instruction *own) {
  const wick_op *op = node->step.op;
  return op == &wick_op_where || op == &wick_op_maximum || op == &wick_op_minimum ||
         op == &wick_op_neg || op == &wick_op_abs ||
         (own->code == WICK_EXPRESSION_UNARY && own->operand == WICK_UNARY_NONE);
}

static bool emit_node(wick_graph *graph, builder *self, const wick_node *node,
                      bool takes_producers);

// A producer is taken in only if that computes none of its elements twice. A float's has already
// taken in its own producers, and a mask's has not. Any input is widened as it is read.
static bool emit_operand(wick_graph *graph, builder *self, wick_ir_value *value,
                         const wick_tensor *result) {
  const wick_node *producer = value->producer;
  if (producer && value->uses == 1 && self->nodes < WICK_EXPRESSION_LENGTH &&
      (wick_is_float(value) || is_mask(value)) && wick_same_shape(wick_ir_tensor(value), result)) {
    builder longer = *self;
    longer.nodes++;
    if (producer->step.op == &wick_op_elementwise
            ? emit_expression(graph, &longer, producer)
            : emit_node(graph, &longer, producer, is_mask(value))) {
      *self = longer;
      return true;
    }
  }
  wick_ir_value *narrow = wick_skip_widening(graph, value);
  self->nodes += narrow != value;
  return emit_input(self, narrow);
}

// The half type that an operator rounds a lone number to before it computes, or else float32.
static wick_dtype operand_dtype(const wick_graph *graph, const wick_node *node, int index) {
  const wick_map *map = &node->step.op->map;
  const wick_ir_value *arg = wick_node_arg(graph, node, index);
  wick_call call = wick_node_call(graph, node);
  wick_dtype common = wick_ir_tensor(wick_node_out(graph, node, 0))->dtype;
  if (common == WICK_BOOL && wick_map_dtype(&call, &common) != WICK_OK) return WICK_FLOAT32;
  const wick_tensor *t = wick_operand_tensor(&arg->operand);
  bool stays =
      is_mask(arg) || (t && t->dtype == common) || (map->keeps_scalar_precision && index == 1);
  return stays || !wick_is_half(common) ? WICK_FLOAT32 : common;
}

static bool emit_node(wick_graph *graph, builder *self, const wick_node *node,
                      bool takes_producers) {
  const wick_ir_value *out = wick_node_out(graph, node, 0);
  const wick_tensor *result = wick_ir_tensor(out);
  wick_ir_value *source = wick_cast_source(graph, out);
  if (source && wick_is_float(out) && (is_mask(source) || wick_is_float(source))) {
    return emit_operand(graph, self, source, result) &&
           (is_mask(source) || emit_rounding(self, result->dtype));
  }
  instruction own;
  int operands = read_instruction(graph, node, &own);
  for (int i = 0; i < operands; i++) {
    wick_ir_value *arg = wick_node_arg(graph, node, i);
    if (arg->operand.kind == WICK_TENSOR && !wick_is_float(arg) && !is_mask(arg)) return false;
    wick_dtype dtype = operand_dtype(graph, node, i);
    double number = 0;
    if (wick_is_half(dtype) && wick_constant_number(arg, &number)) {
      float rounded = wick_round_to(dtype, (float)number);
      if (rounded != number) arg = wick_graph_real(graph, rounded);
      if (!arg) return false;
      dtype = WICK_FLOAT32;
    }
    if (!(takes_producers ? emit_operand(graph, self, arg, result) : emit_input(self, arg)) ||
        !emit_rounding(self, dtype))
      return false;
  }
  return operands > 0 && emit(self, own) &&
         (is_exact(node, &own) || emit_rounding(self, result->dtype));
}

wick_ir_value *wick_fuse_elementwise(wick_graph *graph, wick_node *node) {
  builder fused = {.nodes = 1};
  const wick_ir_value *out = wick_node_out(graph, node, 0), *source = wick_cast_source(graph, out);
  if (node->step.outs.count != 1 || !wick_is_float(out) || (source && is_mask(source))) return NULL;
  if (!emit_node(graph, &fused, node, true) || fused.nodes == 1) return NULL;
  wick_ir_value *args[WICK_MAP_INPUTS], *none = wick_graph_none(graph);
  for (int i = 0; i < WICK_MAP_INPUTS; i++)
    args[i] = i < fused.input_count ? fused.inputs[i] : none;
  return wick_graph_add_with(graph, &wick_op_elementwise, &fused.expression, args, WICK_COUNT(args),
                             wick_ir_tensor(out)->dtype);
}
