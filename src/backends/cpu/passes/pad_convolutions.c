// A convolution pads its input as it reads it, but for two integer ones that get a step before
// them, which changes the layout too: one that expands an inverted residual's input, and one that
// reads a model's few channels as soon as they are quantized.
#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/passes/passes.h"
#include "transforms/quantize/q8.h"

// A model's float input is padded before it is quantized, since floats change layout faster.
static wick_ir_value *add_padding(wick_graph *graph, wick_ir_value *input, wick_ir_value *amounts,
                                  double zero) {
  const wick_node *quantize = wick_only_made_by(graph, input, &wick_op_q8_quantize);
  const wick_requantization *params = quantize ? &wick_q8_of(quantize)->params : NULL;
  if (!params || params->min > 0 || params->max < 0 || params->y_zero != zero)
    return WICK_ADD(graph, &wick_op_pad_channels_last, input, amounts,
                    wick_graph_int(graph, (int64_t)zero));
  wick_ir_value *padded = add_padding(graph, wick_node_arg(graph, quantize, WICK_Q8_X), amounts, 0);
  return wick_add_q8(graph, &wick_op_q8_quantize, padded, NULL, wick_q8_of(quantize),
                     wick_ir_tensor(input)->dtype);
}

static bool needs_step(const wick_graph *graph, const wick_node *node) {
  enum { FEW_CHANNELS = 4 };
  const wick_layer_params *params = node->step.attributes;
  if (node->step.op == &wick_op_inverted_residual)
    return ((const wick_layer_group *)node->step.attributes)->filter > 0;
  if (node->step.op != &wick_op_packed_conv || params->pad_mode != WICK_PAD_ZEROS) return false;
  const wick_ir_value *input = wick_node_arg(graph, node, WICK_LAYER_INPUT);
  return wick_only_made_by(graph, input, &wick_op_q8_quantize) &&
         wick_ir_tensor(input)->rank == 4 && wick_ir_tensor(input)->sizes[1] <= FEW_CHANNELS;
}

static bool pads_image(const wick_layer_params *params) {
  const wick_layer_axis *y = &params->axes[1], *x = &params->axes[2];
  return y->pad_before || y->pad_after || x->pad_before || x->pad_after;
}

wick_ir_value *wick_pad_convolutions(wick_graph *graph, wick_node *node) {
  if (!needs_step(graph, node)) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  if (!layer.is_integer && node->step.op == &wick_op_inverted_residual) {
    if (pads_image(layer.params) || layer.params->input_activation.is_given ||
        wick_layer_casts_input(&layer))
      node->step.op = &wick_op_banded_residual;
    return NULL;
  }
  wick_split_input_activation(graph, node);
  wick_split_edge_padding(graph, node);
  wick_layer_params *params = wick_node_attributes(node);
  wick_layer_axis *y = &params->axes[1], *x = &params->axes[2];
  if (!pads_image(params)) return NULL;
  wick_ir_value *amounts =
      WICK_INTS(graph, x->pad_before, x->pad_after, y->pad_before, y->pad_after);
  wick_ir_value *input = wick_node_arg(graph, node, WICK_LAYER_INPUT);
  wick_graph_set_arg(graph, node, WICK_LAYER_INPUT,
                     add_padding(graph, input, amounts, params->input_zero));
  y->pad_before = y->pad_after = x->pad_before = x->pad_after = 0;
  return NULL;
}
