#include "transforms/recognize/route.h"

#include "transforms/rewrites.h"

bool wick_route_find(const wick_graph *graph, const wick_node *node, int arg, wick_route *route) {
  wick_ir_value *value = wick_node_arg(graph, node, arg);
  *route = (wick_route){.end = value};
  if (!wick_same_shape(wick_ir_tensor(value), wick_ir_tensor(wick_node_out(graph, node, 0))))
    return false;
  while (value->uses == 1 && route->view_count < WICK_ROUTE_VIEWS &&
         (wick_is_reshape(value->producer) || wick_made_by(graph, value, &wick_op_permute))) {
    route->views[route->view_count++] = value->producer;
    value = wick_node_arg(graph, value->producer, 0);
  }
  route->layer = value->producer;
  if (value->uses != 1 || !wick_is_layer(route->layer)) return false;
  route->params = wick_node_attributes(route->layer);
  return true;
}

bool wick_route_add_residual(wick_graph *graph, const wick_route *route, wick_ir_value *residual) {
  wick_call call = wick_node_call(graph, route->layer);
  wick_layer layer = wick_layer_of(&call, 0);
  if (wick_layer_is_depthwise(&layer) ||
      !wick_same_shape(wick_ir_tensor(residual), wick_ir_tensor(route->end))) {
    return false;
  }
  for (int i = 0; i < route->view_count; i++) {
    if (route->end->is_dynamic && wick_is_reshape(route->views[i])) return false;
  }
  for (int i = 0; i < route->view_count; i++) {
    int order[WICK_MAX_RANK];
    if (wick_is_reshape(route->views[i])) {
      residual = wick_graph_reshape(graph, residual,
                                    wick_ir_tensor(wick_node_arg(graph, route->views[i], 0)));
    } else {
      wick_permute_order(graph, route->views[i], order);
      residual = wick_graph_unpermute(graph, residual, order);
    }
  }
  wick_graph_move(graph, route->layer);
  for (int i = route->view_count - 1; i >= 0; i--) wick_graph_move(graph, route->views[i]);
  wick_graph_set_arg(graph, route->layer, WICK_LAYER_RESIDUAL, residual);
  return true;
}

bool wick_route_set_output(wick_graph *graph, const wick_route *route, wick_dtype dtype) {
  route->params->types.output = dtype;
  bool is_sound = graph->status == WICK_OK && wick_graph_shape(graph, route->layer);
  for (int i = route->view_count - 1; is_sound && i >= 0; i--)
    is_sound = wick_graph_shape(graph, route->views[i]);
  return is_sound;
}

bool wick_route_fold_affine(wick_graph *graph, const wick_route *route, wick_ir_value *scale,
                            wick_ir_value *shift) {
  wick_node *layer = route->layer;
  wick_ir_value *old_scale = wick_node_arg(graph, layer, WICK_LAYER_SCALE),
                *bias = wick_node_arg(graph, layer, WICK_LAYER_BIAS);
  bool has_bias = bias->operand.kind != WICK_NONE;
  if (graph->status != WICK_OK || (scale && !wick_has_finite_elements(scale))) return false;
  bool is_in_sum = has_bias && !wick_is_f32(bias);  // where it needs no scale, but takes no shift
  if (is_in_sum && shift) {
    bias = WICK_ADD(graph, &wick_op_mul, wick_graph_cast(graph, bias, WICK_FLOAT32), old_scale);
    is_in_sum = false;
  }
  if (scale && has_bias && !is_in_sum) bias = WICK_ADD(graph, &wick_op_mul, bias, scale);
  if (shift)
    bias = has_bias ? WICK_ADD(graph, &wick_op_add, bias, shift, wick_graph_int(graph, 1)) : shift;
  if (scale && old_scale->operand.kind != WICK_NONE)
    scale = WICK_ADD(graph, &wick_op_mul, old_scale, scale);
  wick_graph_set_arg(graph, layer, WICK_LAYER_BIAS, bias);
  wick_graph_set_arg(graph, layer, WICK_LAYER_SCALE, scale);
  return true;
}
