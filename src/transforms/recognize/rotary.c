// Puts back together the rotary embedding x * cos + cat(-x[half:], x[:half]) * sin.
#include "ops/fused/rotary.h"
#include "transforms/rewrites.h"

// x, if `value` is this half of its last dimension.
static wick_ir_value *half_of(const wick_graph *graph, const wick_ir_value *value, int which) {
  const wick_node *slice = wick_made_by(graph, value, &wick_op_slice);
  if (!slice || !wick_has_constant_options(graph, slice)) return NULL;
  wick_call call = wick_node_call(graph, slice);
  const wick_tensor *x = wick_arg_tensor(&call, 0);
  int64_t half = wick_size(wick_ir_tensor(value), -1);
  bool matches = wick_size(x, -1) == 2 * half && half > 0 &&
                 wick_arg_int_or(&call, 2, 0) == which * half && wick_arg_int(&call, 4) == 1;
  return matches ? wick_node_arg(graph, slice, 0) : NULL;
}

// x, if `value` is cat(-x[half:], x[:half]).
static wick_ir_value *rotated(const wick_graph *graph, const wick_ir_value *value) {
  const wick_ir_value *parts = wick_arg_of(graph, value, &wick_op_cat, 0);
  if (!parts || parts->operand.items.count != 2) return NULL;
  const wick_id *ids = parts->operand.items.at;
  wick_ir_value *x =
      half_of(graph, wick_arg_of(graph, wick_graph_value(graph, ids[0]), &wick_op_neg, 0), 1);
  return x && x == half_of(graph, wick_graph_value(graph, ids[1]), 0) &&
                 wick_same_shape(wick_ir_tensor(x), wick_ir_tensor(value))
             ? x
             : NULL;
}

static bool is_table(const wick_ir_value *table, const wick_tensor *x) {
  return wick_is_float(table) && wick_ir_tensor(table)->rank > 0 &&
         wick_size(wick_ir_tensor(table), -1) == wick_size(x, -1);
}

wick_ir_value *wick_recognize_rotary(wick_graph *graph, wick_node *node) {
  wick_ir_value *out = wick_node_out(graph, node, 0);
  // The bits of `order` say which way round the sum and its two products stand.
  for (int order = 0; order < 8 && wick_is_plain_sum(graph, node); order++) {
    const wick_ir_value *straight = wick_node_arg(graph, node, order & 1),
                        *turned = wick_node_arg(graph, node, 1 - (order & 1));
    wick_ir_value *x = rotated(graph, wick_arg_of(graph, turned, &wick_op_mul, order >> 1 & 1));
    if (!x || x != wick_arg_of(graph, straight, &wick_op_mul, order >> 2)) continue;
    wick_ir_value *sines = wick_arg_of(graph, turned, &wick_op_mul, 1 - (order >> 1 & 1)),
                  *cosines = wick_arg_of(graph, straight, &wick_op_mul, 1 - (order >> 2));
    const wick_tensor *shape = wick_ir_tensor(x);
    if (!wick_are_like_floats(x, out) || !is_table(sines, shape) || !is_table(cosines, shape) ||
        !wick_same_shape(shape, wick_ir_tensor(out)))
      return NULL;
    // A dynamic x may be narrower in a run, and is still cut at the same place.
    wick_rotary_attributes attributes = {.cut = wick_size(shape, -1) / 2};
    wick_ir_value *args[] = {x, cosines, sines};
    return wick_graph_add_with(graph, &wick_op_rotary, &attributes, args, 3, shape->dtype);
  }
  return NULL;
}
