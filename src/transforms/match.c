#include "transforms/match.h"

#include <math.h>

#include "ir/build.h"
#include "ops/core/rules.h"
#include "ops/ops.h"

wick_node *wick_made_by(const wick_graph *graph, const wick_ir_value *value, const wick_op *op) {
  wick_node *node = value ? value->producer : NULL;
  return node && node->step.op == op && wick_node_out(graph, node, 0) == value ? node : NULL;
}

wick_node *wick_only_made_by(const wick_graph *graph, const wick_ir_value *value,
                             const wick_op *op) {
  return value && value->uses == 1 ? wick_made_by(graph, value, op) : NULL;
}

wick_ir_value *wick_arg_of(const wick_graph *graph, const wick_ir_value *value, const wick_op *op,
                           int index) {
  const wick_node *node = wick_made_by(graph, value, op);
  return node ? wick_node_arg(graph, node, index) : NULL;
}

bool wick_is_f32(const wick_ir_value *value) {
  return value->operand.kind == WICK_TENSOR && wick_ir_tensor(value)->dtype == WICK_FLOAT32;
}

static bool is_half_tensor(const wick_ir_value *value) {
  return value->operand.kind == WICK_TENSOR && wick_is_half(wick_ir_tensor(value)->dtype);
}

bool wick_is_float(const wick_ir_value *value) {
  return wick_is_f32(value) || is_half_tensor(value);
}

bool wick_are_like_floats(const wick_ir_value *a, const wick_ir_value *b) {
  return wick_is_float(a) && wick_is_float(b) &&
         wick_ir_tensor(a)->dtype == wick_ir_tensor(b)->dtype;
}

wick_ir_value *wick_cast_source(const wick_graph *graph, const wick_ir_value *value) {
  wick_ir_value *source = wick_arg_of(graph, value, &wick_op_to, 0);
  return source ? source : wick_arg_of(graph, value, &wick_op_to_dim_order, 0);
}

wick_ir_value *wick_skip_widening(const wick_graph *graph, wick_ir_value *value) {
  wick_ir_value *source = wick_cast_source(graph, value);
  return source && wick_is_f32(value) && is_half_tensor(source) ? source : value;
}

wick_ir_value *wick_skip_narrowing(const wick_graph *graph, wick_ir_value *value) {
  wick_ir_value *source = wick_cast_source(graph, value);
  return source && is_half_tensor(value) && wick_is_f32(source) ? source : value;
}

bool wick_constant_number(const wick_ir_value *ir_value, double *value) {
  if (!ir_value || !ir_value->is_constant) return false;
  wick_operand_kind kind = ir_value->operand.kind;
  if (kind != WICK_TENSOR && kind != WICK_INT && kind != WICK_BOOLEAN && kind != WICK_DOUBLE)
    return false;
  wick_tensor t = wick_as_tensor(&ir_value->operand);
  if (wick_tensor_span(&t) != wick_item_size(&t) ||
      wick_dtype_category(t.dtype) == WICK_CATEGORY_COMPLEX)
    return false;
  *value = wick_load_real(&t, 0);
  return true;
}

bool wick_is_number(const wick_ir_value *ir_value, double value) {
  double found = 0;
  return wick_constant_number(ir_value, &found) && found == value;
}

wick_ir_value *wick_with_number(const wick_graph *graph, const wick_node *node, const wick_op *op,
                                double *number) {
  if (!node || node->step.op != op) return NULL;
  if (node->step.args.count == 3 && !wick_is_number(wick_node_arg(graph, node, 2), 1))
    return NULL;  // alpha
  const wick_tensor *out = wick_ir_tensor(wick_node_out(graph, node, 0));
  for (int side = 0; side < (op == &wick_op_add || op == &wick_op_mul ? 2 : 1); side++) {
    wick_ir_value *operand = wick_node_arg(graph, node, side),
                  *other = wick_node_arg(graph, node, 1 - side);
    const wick_tensor *t = wick_operand_tensor(&operand->operand),
                      *repeated = wick_operand_tensor(&other->operand);
    if (!t || t->dtype != out->dtype || !wick_same_shape(t, out)) continue;
    if (operand->is_dynamic && repeated && wick_numel(repeated) > 1) continue;  // it may broadcast
    if (wick_constant_number(other, number)) return operand;
  }
  return NULL;
}

bool wick_is_plain_sum(const wick_graph *graph, const wick_node *node) {
  return node && node->step.op == &wick_op_add && wick_is_number(wick_node_arg(graph, node, 2), 1);
}

bool wick_has_constants_from(const wick_graph *graph, const wick_node *node, int first) {
  for (int i = first; i < node->step.args.count; i++) {
    if (!wick_node_arg(graph, node, i)->is_constant) return false;
  }
  return true;
}

int wick_list_args(const wick_graph *graph, const wick_node *node, wick_ir_value **args) {
  for (int i = 0; i < node->step.args.count; i++) args[i] = wick_node_arg(graph, node, i);
  return node->step.args.count;
}

wick_unary wick_constant_function(const wick_graph *graph, const wick_node *node) {
  if (!wick_has_constant_options(graph, node)) return WICK_UNARY_NONE;
  wick_call call = wick_node_call(graph, node);
  return wick_unary_function(&call);
}

void wick_permute_order(const wick_graph *graph, const wick_node *permute, int *order) {
  wick_call call = wick_node_call(graph, permute);
  int rank = wick_arg_length(&call, 1);
  for (int d = 0; d < rank; d++) order[d] = wick_wrap_dim(wick_arg_int_at(&call, 1, d), rank);
}

wick_ir_value *wick_skip_permute(const wick_graph *graph, wick_ir_value *value, int *order) {
  const wick_node *permute = wick_made_by(graph, value, &wick_op_permute);
  for (int d = 0; d < WICK_MAX_RANK; d++) order[d] = d;
  if (!permute) return value;
  wick_permute_order(graph, permute, order);
  return wick_node_arg(graph, permute, 0);
}

bool wick_is_reshape(const wick_node *node) {
  const wick_op *op = node ? node->step.op : NULL;
  return op == &wick_op_view || op == &wick_op_flatten_batch || op == &wick_op_unsqueeze ||
         op == &wick_op_squeeze || op == &wick_op_squeeze_dims;
}

wick_ir_value *wick_repeat_on(wick_graph *graph, const wick_node *node, wick_ir_value *input) {
  return wick_repeat_as(graph, node, node->step.op, input);
}

wick_ir_value *wick_repeat_as(wick_graph *graph, const wick_node *node, const wick_op *op,
                              wick_ir_value *input) {
  wick_ir_value *args[WICK_MAX_ARGS];
  size_t count = (size_t)wick_list_args(graph, node, args);
  args[0] = input;
  if (!input || !op->attribute_size) return wick_graph_add(graph, op, args, count);
  return wick_graph_add_with(graph, op, node->step.attributes, args, count,
                             wick_ir_tensor(input)->dtype);
}

wick_ir_value *wick_repeat_views(wick_graph *graph, const wick_ir_value *end,
                                 const wick_ir_value *start, wick_ir_value *input) {
  if (end == start) return input;
  const wick_ir_value *before = wick_node_arg(graph, end->producer, 0);
  return wick_repeat_on(graph, end->producer, wick_repeat_views(graph, before, start, input));
}

bool wick_clamp_bounds(const wick_graph *graph, const wick_node *node, double *min, double *max) {
  const wick_op *op = node ? node->step.op : NULL;
  if (op != &wick_op_relu && op != &wick_op_clamp && op != &wick_op_hardtanh) return false;
  const wick_ir_value *out = wick_node_out(graph, node, 0);
  if (!wick_are_like_floats(wick_node_arg(graph, node, 0), out)) return false;
  *min = op == &wick_op_relu ? 0 : -INFINITY;
  *max = INFINITY;
  for (int i = 1; i < node->step.args.count; i++) {
    const wick_ir_value *bound = wick_node_arg(graph, node, i);
    if (bound->operand.kind == WICK_NONE) continue;
    if (bound->operand.kind == WICK_TENSOR || !wick_constant_number(bound, i == 1 ? min : max))
      return false;
  }
  if (is_half_tensor(out)) {
    *min = wick_round_to(wick_ir_tensor(out)->dtype, (float)*min);
    *max = wick_round_to(wick_ir_tensor(out)->dtype, (float)*max);
  }
  return *min <= *max;
}

wick_ir_value *wick_lone_index(const wick_graph *graph, const wick_node *node, int *dim) {
  if (node->step.op != &wick_op_index && node->step.op != &wick_op_index_select) return NULL;
  int rank = wick_ir_tensor(wick_node_arg(graph, node, 0))->rank;
  const wick_ir_value *second = wick_node_arg(graph, node, 1);
  if (rank == 0) return NULL;
  if (node->step.op == &wick_op_index_select) {
    if (!second->is_constant) return NULL;
    *dim = wick_wrap_dim(second->operand.integer, rank);
    return wick_node_arg(graph, node, 2);
  }
  wick_ir_value *index = NULL;
  for (int d = 0; d < second->operand.items.count; d++) {
    wick_ir_value *item = wick_graph_value(graph, second->operand.items.at[d]);
    if (item->operand.kind == WICK_NONE) continue;
    if (index) return NULL;
    index = item;
    *dim = d;
  }
  return index;
}
