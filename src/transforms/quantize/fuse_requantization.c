// An integer layer takes in the quantizing of its result, a narrower range, and a quantized
// residual.
#include <math.h>

#include "transforms/quantize/q8.h"
#include "transforms/recognize/layers.h"
#include "transforms/recognize/route.h"
#include "transforms/rewrites.h"

typedef struct layer_levels {
  double numbers[WICK_LEVELS_COUNT];
  int count;
  wick_activation activation;
  bool has_residual;
} layer_levels;

static bool find_layer(const wick_graph *graph, const wick_node *node, int arg, wick_route *route,
                       layer_levels *levels) {
  if (!wick_route_find(graph, node, arg, route)) return false;
  wick_call call = wick_node_call(graph, route->layer);
  wick_layer layer = wick_linear_layer(&call, 0);
  levels->count = wick_arg_length(&call, WICK_LAYER_LEVELS);
  for (int i = 0; i < WICK_LEVELS_COUNT; i++) levels->numbers[i] = wick_layer_level(&layer, i);
  levels->activation = layer.activation;
  levels->has_residual = layer.residual != NULL;
  return layer.is_integer;
}

// The views take the result's new dtype too.
static bool store_levels(wick_graph *graph, const wick_route *route, const layer_levels *levels) {
  wick_node *layer = route->layer;
  wick_graph_set_arg(graph, layer, WICK_LAYER_MIN, wick_graph_real(graph, levels->activation.min));
  wick_graph_set_arg(graph, layer, WICK_LAYER_MAX, wick_graph_real(graph, levels->activation.max));
  wick_graph_set_arg(graph, layer, WICK_LAYER_LEVELS,
                     wick_graph_reals(graph, levels->numbers, (size_t)levels->count));
  bool is_sound = graph->status == WICK_OK && wick_graph_shape(graph, layer);
  for (int i = route->view_count - 1; is_sound && i >= 0; i--)
    is_sound = wick_graph_shape(graph, route->views[i]);
  return is_sound;
}

static wick_edge *scales_in_levels(wick_graph *graph, const wick_node *layer,
                                   const wick_level_step *quantize) {
  const wick_tensor *real = wick_edge_tensor(wick_node_arg(graph, layer, WICK_LAYER_SCALE));
  wick_edge *scales = wick_graph_constant(graph, real);
  for (int64_t i = 0; scales && i < real->sizes[0]; i++)
    wick_store_real(wick_edge_tensor(scales), i, wick_in_levels(quantize, wick_load_real(real, i)));
  return scales;
}

static bool fuse_quantize(wick_graph *graph, const wick_node *node, wick_route *route) {
  wick_level_step step = wick_node_level_step(graph, node);
  layer_levels levels;
  if (!find_layer(graph, node, WICK_STEP_X, route, &levels) || levels.has_residual ||
      levels.activation.function != WICK_UNARY_NONE)
    return false;
  wick_edge *scales = scales_in_levels(graph, route->layer, &step);
  if (!scales) return false;
  wick_edge *inverse = wick_as_channel_vector(graph, wick_graph_real(graph, step.scale),
                                              wick_edge_tensor(scales), 0);
  if (!wick_route_fold_affine(graph, route, inverse, NULL)) return false;
  wick_graph_set_arg(graph, route->layer, WICK_LAYER_SCALE, scales);
  levels.activation.min = (float)wick_level_of(&step, levels.activation.min);
  levels.activation.max = (float)wick_level_of(&step, levels.activation.max);
  levels.numbers[WICK_LEVELS_OUTPUT_ZERO] = step.y_zero;
  levels.count = WICK_LEVELS_OUTPUT_ZERO + 1;
  return store_levels(graph, route, &levels);
}

static bool fuse_range(wick_graph *graph, const wick_node *node, wick_route *route) {
  wick_level_step step = wick_node_level_step(graph, node);
  layer_levels levels;
  if (step.scale != 1 || !find_layer(graph, node, WICK_STEP_X, route, &levels) ||
      levels.numbers[WICK_LEVELS_OUTPUT_ZERO] != step.x_zero)
    return false;
  levels.numbers[WICK_LEVELS_OUTPUT_ZERO] = step.y_zero;
  for (int i = WICK_LEVELS_SUM_MIN; i <= WICK_LEVELS_SUM_MAX; i++)
    levels.numbers[i] = wick_level_of(&step, levels.numbers[i]);
  if (!levels.has_residual) {
    levels.activation.min = (float)wick_level_of(&step, levels.activation.min);
    levels.activation.max = (float)wick_level_of(&step, levels.activation.max);
  }
  return store_levels(graph, route, &levels);
}

static bool fuse_sum(wick_graph *graph, const wick_node *node, int side, wick_route *route) {
  wick_level_step step = wick_node_level_step(graph, node);
  double zeros[] = {step.x_zero, step.addend_zero},
         factors[] = {step.own_factor, step.addend_factor};
  layer_levels levels;
  if (!find_layer(graph, node, side, route, &levels) || levels.has_residual ||
      levels.numbers[WICK_LEVELS_OUTPUT_ZERO] != zeros[side] ||
      !wick_route_add_residual(graph, route, wick_node_arg(graph, node, 1 - side)))
    return false;
  levels.numbers[WICK_LEVELS_OUTPUT_ZERO] = step.y_zero;
  levels.numbers[WICK_LEVELS_ADDEND_ZERO] = zeros[1 - side];
  levels.numbers[WICK_LEVELS_OWN_FACTOR] = factors[side];
  levels.numbers[WICK_LEVELS_ADDEND_FACTOR] = factors[1 - side];
  levels.numbers[WICK_LEVELS_SUM_MIN] = step.min;
  levels.numbers[WICK_LEVELS_SUM_MAX] = step.max;
  levels.numbers[WICK_LEVELS_SUM_SHIFT] = step.sum_shift;
  levels.count = WICK_LEVELS_COUNT;
  return store_levels(graph, route, &levels);
}

void wick_fuse_levels(wick_graph *graph, wick_node *node, void *context) {
  (void)context;
  const wick_op *op = node->step.op;
  wick_route route;
  if ((op == &wick_op_to_levels && fuse_quantize(graph, node, &route)) ||
      (op == &wick_op_rescale && fuse_range(graph, node, &route)) ||
      (op == &wick_op_add_levels &&
       (fuse_sum(graph, node, 0, &route) || fuse_sum(graph, node, 1, &route)))) {
    wick_graph_replace(graph, wick_node_out(graph, node, 0), route.end);
  }
}
