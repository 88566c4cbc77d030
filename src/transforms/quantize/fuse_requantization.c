// An integer layer takes in the quantizing of its result, a narrower range, and a quantized
// residual.
#include "transforms/quantize/q8.h"
#include "transforms/recognize/route.h"
#include "transforms/rewrites.h"

static bool find_integer_layer(const wick_graph *graph, const wick_node *node, int arg,
                               wick_route *route) {
  return wick_route_find(graph, node, arg, route) && wick_is_integer_layer(route->params);
}

static bool has_residual(const wick_graph *graph, const wick_route *route) {
  return wick_node_arg(graph, route->layer, WICK_LAYER_RESIDUAL)->operand.kind != WICK_NONE;
}

// Makes bounds those of the result of `step`.
static void round_bounds(const wick_q8_attributes *step, float *min, float *max) {
  *min = wick_q8_round(step, *min);
  *max = wick_q8_round(step, *max);
}

static wick_ir_value *scales_in_q8(wick_graph *graph, const wick_node *layer,
                                   const wick_q8_attributes *quantize) {
  const wick_tensor *real = wick_ir_tensor(wick_node_arg(graph, layer, WICK_LAYER_SCALE));
  wick_ir_value *scales = wick_graph_constant(graph, real);
  for (int64_t i = 0; scales && i < real->sizes[0]; i++)
    wick_store_real(wick_ir_tensor(scales), i,
                    wick_q8_scale_ratio(quantize, wick_load_real(real, i)));
  return scales;
}

static bool fuse_quantize(wick_graph *graph, const wick_node *node, wick_route *route) {
  const wick_q8_attributes *step = wick_q8_of(node);
  if (!find_integer_layer(graph, node, WICK_Q8_X, route) || has_residual(graph, route) ||
      route->params->function != WICK_UNARY_NONE)
    return false;
  wick_ir_value *scales = scales_in_q8(graph, route->layer, step);
  if (!scales) return false;
  wick_ir_value *inverse = wick_as_channel_vector(graph, wick_graph_real(graph, step->params.scale),
                                                  wick_ir_tensor(scales), 0);
  if (!wick_route_fold_affine(graph, route, inverse, NULL)) return false;
  wick_graph_set_arg(graph, route->layer, WICK_LAYER_SCALE, scales);
  wick_requantization *epilogue = &route->params->epilogue;
  round_bounds(step, &epilogue->min, &epilogue->max);
  epilogue->y_zero = step->params.y_zero;
  return wick_route_set_output(graph, route, wick_ir_tensor(wick_node_out(graph, node, 0))->dtype);
}

static bool fuse_range(wick_graph *graph, const wick_node *node, wick_route *route) {
  const wick_q8_attributes *step = wick_q8_of(node);
  if (step->params.scale != 1 || !find_integer_layer(graph, node, WICK_Q8_X, route)) return false;
  wick_requantization *epilogue = &route->params->epilogue;
  if (epilogue->y_zero != step->params.x_zero) return false;
  epilogue->y_zero = step->params.y_zero;
  if (has_residual(graph, route)) {
    round_bounds(step, &epilogue->sum_min, &epilogue->sum_max);
  } else {
    round_bounds(step, &epilogue->min, &epilogue->max);
  }
  return true;
}

static bool fuse_sum(wick_graph *graph, const wick_node *node, int side, wick_route *route) {
  const wick_requantization *sum = &wick_q8_of(node)->params;
  int32_t zeros[] = {sum->x_zero, sum->addend_zero};
  float factors[] = {sum->own_factor, sum->addend_factor};
  if (!find_integer_layer(graph, node, side, route) || has_residual(graph, route) ||
      route->params->epilogue.y_zero != zeros[side] ||
      !wick_route_add_residual(graph, route, wick_node_arg(graph, node, 1 - side)))
    return false;
  wick_requantization *epilogue = &route->params->epilogue;
  epilogue->y_zero = sum->y_zero;
  epilogue->addend_zero = zeros[1 - side];
  epilogue->own_factor = factors[side];
  epilogue->addend_factor = factors[1 - side];
  epilogue->sum_min = sum->sum_min;
  epilogue->sum_max = sum->sum_max;
  epilogue->sum_shift = sum->sum_shift;
  return true;
}

wick_ir_value *wick_fuse_requantization(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  wick_route route;
  bool fuses = (op == &wick_op_q8_quantize && fuse_quantize(graph, node, &route)) ||
               (op == &wick_op_rescale && fuse_range(graph, node, &route)) ||
               (op == &wick_op_q8_add &&
                (fuse_sum(graph, node, 0, &route) || fuse_sum(graph, node, 1, &route)));
  return fuses ? route.end : NULL;
}
