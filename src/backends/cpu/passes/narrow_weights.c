// For half precision, a dense layer's weights are packed in 16 bits, and its product may round its
// input. The layers that other methods have taken are faster as they are.
#include <math.h>

#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/passes/passes.h"
#include "transforms/recognize/coarse_weights.h"
#include "transforms/recognize/half_weights.h"

// In the multiply-adds that a 16-bit product halves: rounding an input, and finishing a result.
enum { ROUNDING_COST = 24, FINISHING_COST = 24 };

// Only the weights decide, so that the methods which share them still do.
static bool repays_narrowing(const wick_layer *layer, bool has_product) {
  int64_t weights = wick_numel(layer->weight) / layer->groups,
          columns = layer->weight->sizes[0] / layer->groups, inputs = layer->weight->sizes[1];
  if (!has_product) return weights * (int64_t)sizeof(float) > WICK_RESIDENT_WEIGHT_BYTES;
  return weights > ROUNDING_COST * inputs + FINISHING_COST * columns;
}

wick_ir_value *wick_narrow_weights(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  if (!graph->cpu->prefers_halves ||
      (op != &wick_op_packed_linear && op != &wick_op_packed_conv && op != &wick_op_excited_conv))
    return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  wick_layer_params *params = wick_node_attributes(node);
  if (layer.is_integer || params->types.weight != layer.weight->dtype || params->may_round ||
      wick_layer_is_slim(&layer))
    return NULL;
  uint32_t products = graph->cpu->half_products;
  bool has_bfloat16 = products & WICK_CPU_BF16_DOT;
  // Weights that are all on a grid count or select, and their model relies on exact sums.
  if (!repays_narrowing(&layer, has_bfloat16 || products & WICK_CPU_F16_FMA) ||
      wick_count_filters(graph, node).fine == 0)
    return NULL;
  float peak = has_bfloat16 ? NAN : wick_float16_peak(graph, layer.weight);
  if (has_bfloat16 || !isnan(peak) || params->types.weight == WICK_FLOAT32)
    params->types.weight = isnan(peak) ? WICK_BFLOAT16 : WICK_FLOAT16;
  params->may_round = has_bfloat16 || peak <= WICK_LARGEST_ROUNDING_WEIGHT;
  return NULL;
}

// Wide filters come before the choice of Winograd's method, whose costs depend on their dtype.
wick_ir_value *wick_narrow_filters(wick_graph *graph, wick_node *node) {
  enum { FEWEST_CHANNELS = 16 };
  if (node->step.op != &wick_op_packed_conv) return NULL;
  const wick_tensor *weight = wick_ir_tensor(wick_node_arg(graph, node, WICK_LAYER_WEIGHT));
  bool is_wide = wick_min(weight->sizes[0], weight->sizes[1]) >= FEWEST_CHANNELS;
  return is_wide && !wick_is_pointwise(graph, node) ? wick_narrow_weights(graph, node) : NULL;
}
