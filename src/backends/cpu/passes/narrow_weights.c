// For half precision, a dense layer's weights are packed in 16 bits, and its product may round its
// input. The layers that other methods have taken are faster as they are.
#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/passes/passes.h"
#include "base/minifloat.h"
#include "kernels/vector/cast.h"
#include "transforms/recognize/coarse_weights.h"

// In the multiply-adds that a 16-bit product halves: rounding an input, and finishing a result.
enum { ROUNDING_COST = 24, FINISHING_COST = 24 };

// Float16 is as fine as bfloat16 down to a 128th of this.
#define LEAST_PEAK 0x1p-10f
#define LARGEST_FLOAT16 65504.0f

// The largest weight, if that of each filter and of each input channel lies well within float16's
// range, and otherwise NaN. Tiny weights may meet huge inputs, or a huge scale.
static float float16_peak(wick_graph *graph, const wick_tensor *weight) {
  wick_tensor matrix = *weight, taps = *weight;
  for (int d = 0; d < 2; d++) wick_tensor_remove_dim(&taps, 0);
  if (matrix.strides[0] < matrix.strides[1]) wick_tensor_swap_dims(&matrix, 0, 1);
  int64_t rows = matrix.sizes[0], columns = matrix.sizes[1];
  // Magnitudes are in the order of their bits.
  int32_t *peaks = wick_graph_new(graph, (size_t)(rows + columns), sizeof *peaks);
  float *x = wick_graph_new(graph, (size_t)columns, sizeof *x), largest = 0;
  if (!peaks || !x) return NAN;
  for (int64_t row = 0; row < rows; row++) {
    int32_t peak = 0, *column_peaks = peaks + rows;
    for (int64_t tap = 0; tap < wick_numel(&taps); tap++) {
      wick_row given = {wick_at(weight, row * matrix.strides[0] + wick_offset_of(&taps, tap)),
                        matrix.strides[1] * wick_item_size(weight), weight->dtype};
      wick_cast(graph->cpu->isa, wick_dense_row(x, WICK_FLOAT32), given, columns);
      for (int64_t i = 0; i < columns; i++) {
        int32_t size = (int32_t)(wick_float_bits(x[i]) & INT32_MAX);
        peak = size > peak ? size : peak;
        column_peaks[i] = size > column_peaks[i] ? size : column_peaks[i];
      }
    }
    peaks[row] = peak;
  }
  for (int64_t i = 0; i < rows + columns; i++) {
    float peak = wick_bits_float((uint32_t)peaks[i]);
    if (peak != 0 && !(peak >= LEAST_PEAK && peak <= LARGEST_FLOAT16)) return NAN;
    largest = fmaxf(largest, peak);
  }
  return largest;
}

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
  float peak = has_bfloat16 ? NAN : float16_peak(graph, layer.weight);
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
