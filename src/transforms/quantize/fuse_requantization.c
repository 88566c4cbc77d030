// An integer layer takes in the quantizing of its result, a narrower range, and a quantized
// residual.
#include <math.h>

#include "transforms/quantize/q8.h"
#include "transforms/recognize/layers.h"
#include "transforms/recognize/route.h"
#include "transforms/rewrites.h"

typedef struct layer_q8 {
  double numbers[WICK_Q8_COUNT];
  int count;
  wick_activation activation;
  bool has_residual;
} layer_q8;

static bool find_layer(const wick_graph *graph, const wick_node *node, int arg, wick_route *route,
                       layer_q8 *quantized) {
  if (!wick_route_find(graph, node, arg, route)) return false;
  wick_call call = wick_node_call(graph, route->layer);
  wick_layer layer = wick_linear_layer(&call, 0);
  quantized->count = wick_arg_length(&call, WICK_LAYER_Q8);
  for (int i = 0; i < WICK_Q8_COUNT; i++) quantized->numbers[i] = wick_layer_q8(&layer, i);
  quantized->activation = layer.activation;
  quantized->has_residual = layer.residual != NULL;
  return layer.is_integer;
}

// The views take the result's new dtype too.
static bool store_q8(wick_graph *graph, const wick_route *route, const layer_q8 *quantized) {
  wick_node *layer = route->layer;
  wick_graph_set_arg(graph, layer, WICK_LAYER_MIN,
                     wick_graph_real(graph, quantized->activation.min));
  wick_graph_set_arg(graph, layer, WICK_LAYER_MAX,
                     wick_graph_real(graph, quantized->activation.max));
  wick_graph_set_arg(graph, layer, WICK_LAYER_Q8,
                     wick_graph_reals(graph, quantized->numbers, (size_t)quantized->count));
  bool is_sound = graph->status == WICK_OK && wick_graph_shape(graph, layer);
  for (int i = route->view_count - 1; is_sound && i >= 0; i--)
    is_sound = wick_graph_shape(graph, route->views[i]);
  return is_sound;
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
  wick_q8_attributes step = *wick_q8_of(node);
  layer_q8 quantized;
  if (!find_layer(graph, node, WICK_Q8_X, route, &quantized) || quantized.has_residual ||
      quantized.activation.function != WICK_UNARY_NONE)
    return false;
  wick_ir_value *scales = scales_in_q8(graph, route->layer, &step);
  if (!scales) return false;
  wick_ir_value *inverse = wick_as_channel_vector(graph, wick_graph_real(graph, step.params.scale),
                                                  wick_ir_tensor(scales), 0);
  if (!wick_route_fold_affine(graph, route, inverse, NULL)) return false;
  wick_graph_set_arg(graph, route->layer, WICK_LAYER_SCALE, scales);
  quantized.activation.min = wick_q8_round(&step, quantized.activation.min);
  quantized.activation.max = wick_q8_round(&step, quantized.activation.max);
  quantized.numbers[WICK_Q8_OUTPUT_ZERO] = step.params.y_zero;
  quantized.count = WICK_Q8_OUTPUT_ZERO + 1;
  return store_q8(graph, route, &quantized);
}

static bool fuse_range(wick_graph *graph, const wick_node *node, wick_route *route) {
  wick_q8_attributes step = *wick_q8_of(node);
  layer_q8 quantized;
  if (step.params.scale != 1 || !find_layer(graph, node, WICK_Q8_X, route, &quantized) ||
      quantized.numbers[WICK_Q8_OUTPUT_ZERO] != step.params.x_zero)
    return false;
  quantized.numbers[WICK_Q8_OUTPUT_ZERO] = step.params.y_zero;
  for (int i = WICK_Q8_SUM_MIN; i <= WICK_Q8_SUM_MAX; i++)
    quantized.numbers[i] = wick_q8_round(&step, quantized.numbers[i]);
  if (!quantized.has_residual) {
    quantized.activation.min = wick_q8_round(&step, quantized.activation.min);
    quantized.activation.max = wick_q8_round(&step, quantized.activation.max);
  }
  return store_q8(graph, route, &quantized);
}

static bool fuse_sum(wick_graph *graph, const wick_node *node, int side, wick_route *route) {
  wick_q8_attributes step = *wick_q8_of(node);
  double zeros[] = {step.params.x_zero, step.params.addend_zero},
         factors[] = {step.params.own_factor, step.params.addend_factor};
  layer_q8 quantized;
  if (!find_layer(graph, node, side, route, &quantized) || quantized.has_residual ||
      quantized.numbers[WICK_Q8_OUTPUT_ZERO] != zeros[side] ||
      !wick_route_add_residual(graph, route, wick_node_arg(graph, node, 1 - side)))
    return false;
  quantized.numbers[WICK_Q8_OUTPUT_ZERO] = step.params.y_zero;
  quantized.numbers[WICK_Q8_ADDEND_ZERO] = zeros[1 - side];
  quantized.numbers[WICK_Q8_OWN_FACTOR] = factors[side];
  quantized.numbers[WICK_Q8_ADDEND_FACTOR] = factors[1 - side];
  quantized.numbers[WICK_Q8_SUM_MIN] = step.params.sum_min;
  quantized.numbers[WICK_Q8_SUM_MAX] = step.params.sum_max;
  quantized.numbers[WICK_Q8_SUM_SHIFT] = step.params.sum_shift;
  quantized.count = WICK_Q8_COUNT;
  return store_q8(graph, route, &quantized);
}

void wick_fuse_requantization(wick_graph *graph, wick_node *node, void *context) {
  (void)context;
  const wick_op *op = node->step.op;
  wick_route route;
  if ((op == &wick_op_q8_quantize && fuse_quantize(graph, node, &route)) ||
      (op == &wick_op_rescale && fuse_range(graph, node, &route)) ||
      (op == &wick_op_q8_add &&
       (fuse_sum(graph, node, 0, &route) || fuse_sum(graph, node, 1, &route)))) {
    wick_graph_replace(graph, wick_node_out(graph, node, 0), route.end);
  }
}
