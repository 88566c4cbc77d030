// Puts back together the rotary embedding of neighbours:
//   a, b = x.unbind(-1)
//   stack([a * cos - b * sin, a * sin + b * cos], -1)
#include "ops/core/rules.h"
#include "ops/fused/rotary.h"
#include "transforms/rewrites.h"
#include "transforms/symbols.h"

// Whether `longer` has the shape of `shorter`, and then one more dimension of this size.
static bool extends(const wick_ir_value *longer, const wick_ir_value *shorter, int64_t size) {
  wick_tensor front = wick_symbolic_shape(longer), wanted = wick_symbolic_shape(shorter);
  return front.rank-- > 1 && wick_size(wick_ir_tensor(longer), -1) == size &&
         wick_same_shape(&front, &wanted);
}

// What `value` is a reshape of, if no size of that reshape is computed.
static wick_ir_value *before_reshape(const wick_graph *graph, const wick_ir_value *value) {
  const wick_node *node = value->producer;
  return wick_is_reshape(node) && wick_has_constant_options(graph, node)
             ? wick_node_arg(graph, node, 0)
             : NULL;
}

// x, if `value` is x[..., which].
static wick_ir_value *member_of(const wick_graph *graph, const wick_ir_value *value, int which) {
  if (!value || !wick_is_float(value)) return NULL;
  const wick_ir_value *column = before_reshape(graph, value);
  const wick_node *pick = column ? wick_made_by(graph, column, &wick_op_slice)
                                 : wick_made_by(graph, value, &wick_op_select);
  if (!pick || !wick_has_constant_options(graph, pick)) return NULL;
  wick_ir_value *x = wick_node_arg(graph, pick, 0);
  wick_call call = wick_node_call(graph, pick);
  int rank = wick_ir_tensor(x)->rank;
  bool matches = extends(x, value, 2) && wick_wrap_dim(wick_arg_int(&call, 1), rank) == rank - 1 &&
                 wick_arg_int_or(&call, 2, 0) == which;
  return matches ? x : NULL;
}

// The other factor, if `value` is a product with x[..., which]. A NULL `*x` takes any x.
static wick_ir_value *factor_beside(const wick_graph *graph, const wick_ir_value *value, int which,
                                    wick_ir_value **x) {
  for (int side = 0; side < 2; side++) {
    wick_ir_value *found = member_of(graph, wick_arg_of(graph, value, &wick_op_mul, side), which);
    if (!found || (*x && found != *x)) continue;
    *x = found;
    return wick_arg_of(graph, value, &wick_op_mul, 1 - side);
  }
  return NULL;
}

static bool is_table(const wick_ir_value *table, const wick_ir_value *x) {
  return table && wick_is_float(table) && wick_ir_tensor(table)->rank > 0 &&
         wick_size(wick_ir_tensor(table), -1) == wick_size(wick_ir_tensor(x), -2);
}

wick_ir_value *wick_recognize_rotary_pairs(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_cat) return NULL;
  wick_ir_value *out = wick_node_out(graph, node, 0), *parts[2], *x = NULL;
  wick_ids items = wick_node_arg(graph, node, 0)->operand.items;
  for (int i = 0; i < 2; i++) {
    const wick_ir_value *column = items.count == 2 ? wick_graph_value(graph, items.at[i]) : NULL;
    parts[i] = column ? before_reshape(graph, column) : NULL;
    if (!parts[i] || !extends(column, parts[i], 1)) return NULL;
  }
  // The parts stand side by side along their last dimension.
  if (wick_size(wick_ir_tensor(out), -1) != 2) return NULL;
  if (!wick_is_number(wick_arg_of(graph, parts[0], &wick_op_sub, 2), 1) ||
      !wick_is_plain_sum(graph, parts[1]->producer))
    return NULL;
  wick_ir_value *cosines = factor_beside(graph, wick_node_arg(graph, parts[0]->producer, 0), 0, &x);
  wick_ir_value *sines = factor_beside(graph, wick_node_arg(graph, parts[0]->producer, 1), 1, &x);
  if (!x || !wick_are_like_floats(x, out) || !is_table(cosines, x) || !is_table(sines, x) ||
      !wick_same_shape(wick_ir_tensor(x), wick_ir_tensor(out)))
    return NULL;
  for (int side = 0; side < 2; side++) {
    const wick_node *sum = parts[1]->producer;
    if (factor_beside(graph, wick_node_arg(graph, sum, side), 0, &x) == sines &&
        factor_beside(graph, wick_node_arg(graph, sum, 1 - side), 1, &x) == cosines)
      return WICK_ADD(graph, &wick_op_rotary_pairs, x, cosines, sines);
  }
  return NULL;
}
