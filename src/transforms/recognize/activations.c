// Puts back together the activations that the exporter took apart.
#include <math.h>

#include "transforms/rewrites.h"

// clamp(clamp(x, a, b), c, d)
static wick_ir_value *match_double_clamp(wick_graph *graph, const wick_node *node) {
  double min = 0, max = 0, inner_min = 0, inner_max = 0;
  if (!wick_clamp_bounds(graph, node, &min, &max)) return NULL;
  const wick_node *inner = wick_node_arg(graph, node, 0)->producer;
  if (!wick_clamp_bounds(graph, inner, &inner_min, &inner_max)) return NULL;
  return WICK_ADD(graph, &wick_op_clamp, wick_node_arg(graph, inner, 0),
                  wick_graph_real(graph, fmin(fmax(inner_min, min), max)),
                  wick_graph_real(graph, fmin(fmax(inner_max, min), max)));
}

// x, if `value` is clamp(x + 3, 0, 6).
static wick_ir_value *shifted_relu6_input(const wick_graph *graph, const wick_ir_value *value) {
  double min = 0, max = 0, shift = 0;
  if (!wick_clamp_bounds(graph, value->producer, &min, &max) || min != 0 || max != 6) return NULL;
  wick_ir_value *x = wick_with_number(graph, wick_node_arg(graph, value->producer, 0)->producer,
                                      &wick_op_add, &shift);
  return shift == 3 ? x : NULL;
}

// clamp(x + 3, 0, 6) / 6, and x * clamp(x + 3, 0, 6) / 6
static wick_ir_value *match_hard_activation(wick_graph *graph, const wick_node *node) {
  double divisor = 0;
  const wick_ir_value *dividend = wick_with_number(graph, node, &wick_op_div, &divisor);
  if (!dividend || divisor != 6) return NULL;
  wick_ir_value *x = shifted_relu6_input(graph, dividend);
  if (x) return WICK_ADD(graph, &wick_op_hardsigmoid, x);
  const wick_node *product = wick_made_by(graph, dividend, &wick_op_mul);
  for (int side = 0; product && side < 2; side++) {
    x = wick_node_arg(graph, product, side);
    if (shifted_relu6_input(graph, wick_node_arg(graph, product, 1 - side)) == x)
      return WICK_ADD(graph, &wick_op_hardswish, x);
  }
  return NULL;
}

// x * sigmoid(x), and x * hardsigmoid(x)
static wick_ir_value *match_self_gate(wick_graph *graph, const wick_node *node) {
  for (int side = 0; node->step.op == &wick_op_mul && side < 2; side++) {
    wick_ir_value *x = wick_node_arg(graph, node, side),
                  *gate = wick_node_arg(graph, node, 1 - side);
    if (!wick_is_float(x)) continue;
    if (wick_arg_of(graph, gate, &wick_op_sigmoid, 0) == x)
      return WICK_ADD(graph, &wick_op_silu, x);
    if (wick_arg_of(graph, gate, &wick_op_hardsigmoid, 0) == x)
      return WICK_ADD(graph, &wick_op_hardswish, x);
  }
  return NULL;
}

// where(x > 0, x, x * slopes)
static wick_ir_value *match_prelu(wick_graph *graph, const wick_node *node) {
  if (node->step.op != &wick_op_where) return NULL;
  const wick_node *test = wick_made_by(graph, wick_node_arg(graph, node, 0), &wick_op_gt),
                  *product = wick_made_by(graph, wick_node_arg(graph, node, 2), &wick_op_mul);
  wick_ir_value *x = wick_node_arg(graph, node, 1);
  if (!test || !product || !wick_are_like_floats(x, wick_node_out(graph, node, 0)) ||
      wick_node_arg(graph, test, 0) != x || !wick_is_number(wick_node_arg(graph, test, 1), 0) ||
      !wick_same_shape(wick_ir_tensor(x), wick_ir_tensor(wick_node_out(graph, test, 0))))
    return NULL;
  for (int side = 0; side < 2; side++) {
    wick_ir_value *slopes = wick_node_arg(graph, product, 1 - side);
    if (wick_node_arg(graph, product, side) != x) continue;
    if (wick_are_like_floats(slopes, x)) return WICK_ADD(graph, &wick_op_prelu, x, slopes);
  }
  return NULL;
}

wick_ir_value *wick_recognize_activations(wick_graph *graph, wick_node *node) {
  wick_ir_value *whole = match_double_clamp(graph, node);
  if (!whole) whole = match_hard_activation(graph, node);
  if (!whole) whole = match_self_gate(graph, node);
  if (!whole) whole = match_prelu(graph, node);
  return whole;
}
