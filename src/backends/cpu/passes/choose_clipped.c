// A convolution skips its padding where that is most of what it would multiply.
#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/passes/passes.h"

// Above this share of terms inside the input, the methods that save multiplications are faster.
#define LARGEST_SHARE 0.6

// A tap's product must be deep enough to repay adding it, and have rows enough for its weights.
enum { LEAST_DEPTH = 32, FEWEST_PIXELS = 32 };

// Whether an integer layer's packed weights are an ordinary matrix for each tap.
static bool has_plain_taps(const wick_layer *layer) {
  wick_layer_kernel kernel = wick_int8_layer_kernel(layer);
  return layer->params->axes[2].dilation > 1 && layer->params->weight_zero == 0 &&
         !kernel.is_thin && !kernel.joins_groups;
}

wick_ir_value *wick_choose_clipped(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_packed_conv) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  wick_window window = wick_layer_window(&call);
  if (layer.is_integer && !has_plain_taps(&layer)) return NULL;
  if (layer.params->pad_mode != WICK_PAD_ZEROS ||
      layer.weight->sizes[1] % wick_products[wick_layer_kernel_of(&layer).product].step != 0 ||
      layer.weight->sizes[1] < (layer.is_integer ? 2 : 1) * LEAST_DEPTH ||
      window.axes[1].output * window.axes[2].output < FEWEST_PIXELS ||
      wick_window_share_inside(&window) > LARGEST_SHARE ||
      !wick_has_finite_elements(wick_node_arg(graph, node, WICK_LAYER_WEIGHT)))
    return NULL;
  bool casts_input = wick_layer_casts_input(&layer);
  wick_split_input_activation(graph, node);
  if (casts_input) wick_split_input_cast(graph, node);
  node->step.op = &wick_op_clipped_conv;
  return NULL;
}
