// Each float layer whose weights the driver can hold gets the GPU's op. The CPU lowers the others.
#include <math.h>

#include "backends/vulkan/kernels/copy.h"
#include "backends/vulkan/kernels/layers.h"
#include "backends/vulkan/lowering.h"
#include "ir/fold.h"
#include "kernels/gemm/half.h"
#include "transforms/recognize/coarse_weights.h"
#include "transforms/recognize/half_weights.h"
#include "transforms/recognize/layers.h"
#include "transforms/simplify/split_layers.h"

_Static_assert(sizeof(wick_layer_params) == 224, "honour the new field, or leave it to the CPU");

enum { FEWEST_NARROWED_WEIGHTS = 4096 };

// The shaders multiply the zeros beyond a transposed convolution's input, which would show beside
// an infinite weight.
static bool has_kernel(const wick_graph *graph, const wick_node *node, const wick_layer *layer) {
  const wick_layer_params *params = layer->params;
  if (params->types.sum != WICK_FLOAT32 || wick_is_blockwise_layer(params) ||
      !wick_vk_is_float(params->types.input) || !wick_vk_is_float(params->types.output))
    return false;
  return !params->is_transposed ||
         wick_has_finite_elements(wick_node_arg(graph, node, WICK_LAYER_WEIGHT));
}

// Weights that are all on a grid count or select, and their model relies on exact sums.
static void choose_precision(wick_graph *graph, const wick_node *node, const wick_layer *layer,
                             wick_layer_params *params) {
  if (!graph->cpu->prefers_halves || wick_vk_is_depthwise(layer) ||
      wick_numel(layer->weight) < FEWEST_NARROWED_WEIGHTS ||
      layer->weight->dtype == WICK_BFLOAT16 || wick_count_filters(graph, node).fine == 0)
    return;
  float peak = wick_float16_peak(graph, layer->weight);
  if (layer->weight->dtype == WICK_FLOAT32)
    params->types.weight = isnan(peak) ? WICK_BFLOAT16 : WICK_FLOAT16;
  params->may_round = params->types.weight == WICK_FLOAT16 &&
                      (params->types.input == WICK_FLOAT16 || peak <= WICK_LARGEST_ROUNDING_WEIGHT);
}

static bool fits_driver(const wick_graph *graph, const wick_layer *layer, wick_dtype dtype) {
  int64_t bytes = wick_max(wick_vk_weight_bytes(layer, dtype),
                           3 * (int64_t)sizeof(float) * wick_round_up(layer->weight->sizes[0], 4));
  return (uint64_t)wick_round_up(bytes, WICK_VK_ALIGNMENT) <=
         graph->cpu->gpu->gpu->device.adapter.info.largest_tensor_bytes;
}

// Each element is read for every tap, so that a costly activation is better applied once, and
// planes of many channels repay a copy in which they are read four at a time.
static void prepare_input(wick_graph *graph, wick_node *node) {
  const wick_layer_params *params = node->step.attributes;
  wick_unary function = params->input_activation.function;
  if (function != WICK_UNARY_NONE && function != WICK_UNARY_LEAKY_RELU)
    wick_split_input_activation(graph, node);
  wick_ir_value *input = wick_node_arg(graph, node, WICK_LAYER_INPUT);
  const wick_tensor *image = wick_ir_tensor(input);
  if (image->strides[1] == 1 || image->sizes[1] < 8 || image->sizes[1] % 4 != 0) return;
  int order[WICK_MAX_RANK];
  wick_channels_last_order(image->rank, order);
  wick_graph_set_arg(graph, node, WICK_LAYER_INPUT, wick_graph_layout(graph, input, order));
}

wick_ir_value *wick_lower_gpu_layers(wick_graph *graph, wick_node *node) {
  if (!wick_is_layer(node)) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  if (!has_kernel(graph, node, &layer)) return NULL;
  wick_layer_params params = *layer.params;
  choose_precision(graph, node, &layer, &params);
  if (!fits_driver(graph, &layer, params.types.weight)) return NULL;
  *(wick_layer_params *)wick_node_attributes(node) = params;
  bool is_linear = node->step.op == &wick_op_linear_layer;
  if (!is_linear) prepare_input(graph, node);
  node->step.op = is_linear ? &wick_vk_op_linear : &wick_vk_op_conv;
  return NULL;
}
