// A 3x3 convolution goes by Winograd's method where an estimate of its cycles says that it wins,
// unless its weights would make that break the numerical contract.
#include <math.h>

#include "backends/cpu/layers/winograd.h"
#include "backends/cpu/layers/winograd_guard.h"
#include "backends/cpu/passes/passes.h"
#include "transforms/recognize/coarse_weights.h"

// In multiply-adds: fetching a weight from main memory, loading it, and transforming one point.
enum { FETCH_COST = 25, LOAD_COST = 4, TRANSFORM_COST = 12 };

// Weights are fetched while those before them are in use, so the slower of the two counts.
static double product_cost(double weights, double rows) {
  return weights * fmax(rows + LOAD_COST, FETCH_COST);
}

// What guards a float layer's tiles, or NULL if it must stay direct.
static wick_ir_value *channel_weights(wick_graph *graph, const wick_node *node) {
  if (wick_count_filters(graph, node).coarse > 0) return NULL;
  int64_t inputs = wick_ir_tensor(wick_node_arg(graph, node, WICK_LAYER_WEIGHT))->sizes[1];
  wick_ir_value *weights = wick_graph_vector(graph, 2 * inputs, 1);
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  float *scratch =
      wick_graph_new(graph, (size_t)wick_winograd_weighing_scratch(&layer), sizeof(float));
  return scratch && wick_winograd_weigh_channels(&layer, scratch, wick_ir_tensor(weights)->data)
             ? weights
             : NULL;
}

wick_ir_value *wick_choose_winograd(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_packed_conv) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  wick_window window = wick_layer_window(&call);
  for (int i = 1; i < 3; i++) {
    if (window.axes[i].kernel != 3 || window.axes[i].stride != 1 || window.axes[i].dilation != 1)
      return NULL;
  }
  if (layer.groups != 1 || window.rank != 2) return NULL;
  double images = (double)wick_out(&call, 0)->sizes[0], height = (double)window.axes[1].output,
         width = (double)window.axes[2].output;
  double inputs = (double)layer.weight->sizes[1], outputs = (double)layer.weight->sizes[0];
  double lowest = 0.9 * product_cost(9 * inputs * outputs, images * height * width);
  int best = 0;
  for (int size = 2; size <= 4; size += 2) {
    double points = (size + 2) * (size + 2),
           tiles = images * ceil(height / size) * ceil(width / size);
    double cost = product_cost(points * inputs * outputs, tiles) +
                  TRANSFORM_COST * tiles * points * (fmax(inputs, 16) + fmax(outputs, 16));
    if (cost >= lowest || (layer.is_integer && !wick_winograd_is_exact(&layer, size))) continue;
    lowest = cost;
    best = size;
  }
  if (!best) return NULL;
  wick_split_input_activation(graph, node);
  wick_split_edge_padding(graph, node);
  wick_ir_value *args[WICK_WINOGRAD_ARGS];
  wick_list_args(graph, node, args);
  wick_winograd_params params = {*layer.params, best};
  args[WICK_WINOGRAD_CHANNELS] =
      layer.is_integer ? wick_graph_none(graph) : channel_weights(graph, node);
  return wick_graph_add_with(graph, &wick_op_winograd, &params, args, WICK_COUNT(args),
                             params.layer.types.output);
}
