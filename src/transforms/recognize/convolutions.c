// A convolution whose weight is a constant, of floats or dequantized, becomes a layer. One over a
// single axis gets a second.
#include "ops/nn/convolution.h"
#include "transforms/quantize/blockwise.h"
#include "transforms/quantize/q8.h"
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

// A layer's padding takes memory, and must stay within a tensor's limits.
static bool can_be_padded(const wick_tensor *input, const wick_window *window) {
  wick_tensor padded = *input;
  for (int i = 1; i <= window->rank; i++) {
    const wick_axis *axis = &window->axes[3 - i];
    int64_t padding = axis->pad_before + axis->pad_after;
    if (padding > wick_most_layer_padding(axis->input)) return false;
    padded.sizes[padded.rank - i] += padding;
  }
  return wick_tensor_fits(&padded);
}

static wick_layer_axis layer_axis(const wick_axis *axis, bool is_transposed) {
  int64_t extra = axis->output + axis->pad_before + axis->pad_after -
                  (axis->kernel - 1) * axis->dilation - 1 - (axis->input - 1) * axis->stride;
  return (wick_layer_axis){.stride = (int32_t)axis->stride,
                           .dilation = (int32_t)axis->dilation,
                           .pad_before = (int32_t)axis->pad_before,
                           .pad_after = (int32_t)axis->pad_after,
                           .output_padding = is_transposed ? (int32_t)extra : 0};
}

// From [inputs, outputs / groups, ...] to [outputs, inputs / groups, ...].
static wick_ir_value *swap_channels(wick_graph *graph, wick_ir_value *weight, int64_t groups) {
  if (!weight) return NULL;
  wick_tensor like = *wick_ir_tensor(weight);
  if (groups == 1) return wick_graph_permute(graph, weight, (const int[]){1, 0, 2, 3, 4});
  wick_tensor split = like;
  split.sizes[0] /= groups;
  like.sizes[0] = groups * split.sizes[1];
  like.sizes[1] = split.sizes[0];
  wick_tensor_insert_dim(&split, 0, groups, 0);
  weight = wick_graph_permute(graph, wick_graph_reshape(graph, weight, &split),
                              (const int[]){0, 2, 1, 3, 4, 5});
  return wick_graph_reshape(graph, weight, &like);
}

static bool is_variable_weight(const wick_ir_value *value) {
  return wick_is_f32(value) && !value->is_dynamic && wick_numel(wick_ir_tensor(value)) > 0;
}

static wick_ir_value *recognize_convolution(wick_graph *graph, wick_node *node,
                                            bool takes_variables) {
  if (node->step.op != &wick_op_convolution) return NULL;
  wick_ir_value *given_bias = wick_node_arg(graph, node, WICK_CONV_BIAS),
                *bias = takes_variables ? given_bias : wick_real_bias(graph, given_bias);
  if (!(bias->is_constant || takes_variables) ||
      !wick_has_constants_from(graph, node, WICK_CONV_BIAS + 1))
    return NULL;
  wick_ir_value *input = wick_node_arg(graph, node, WICK_CONV_INPUT),
                *weight = wick_node_arg(graph, node, WICK_CONV_WEIGHT);
  wick_integer_operands integer = {0};
  bool is_blockwise = false,
       is_transposed = wick_node_arg(graph, node, WICK_CONV_TRANSPOSED)->operand.integer;
  if (takes_variables) {
    if (!is_variable_weight(weight)) return NULL;
  } else if (!wick_is_weight(weight)) {
    is_blockwise =
        !wick_find_integer_operands(graph, input, weight, is_transposed ? 1 : 0, &integer);
    if (is_blockwise && (is_transposed || !wick_is_blockwise_weight(graph, weight))) return NULL;
    if (!is_blockwise) input = integer.input, weight = integer.weight;
  }
  wick_call call = wick_node_call(graph, node);
  wick_window window;
  wick_tensor result;
  if (wick_convolution_window(&call, &window, &result) != WICK_OK ||
      !can_be_padded(wick_arg_tensor(&call, WICK_CONV_INPUT), &window) ||
      (is_blockwise && window.rank == 3))
    return NULL;

  wick_ir_value *height = wick_graph_int(graph, 2);
  if (window.rank == 1) {
    input = WICK_ADD(graph, &wick_op_unsqueeze, input, height);
    weight = WICK_ADD(graph, &wick_op_unsqueeze, weight, height);
  }
  int64_t groups = wick_node_arg(graph, node, WICK_CONV_GROUPS)->operand.integer;
  if (is_transposed) weight = swap_channels(graph, weight, groups);
  if (is_transposed && integer.scale && groups > 1)
    integer.scale = WICK_ADD(graph, &wick_op_repeat, integer.scale, WICK_INTS(graph, groups));
  wick_layer_parts parts = wick_layer_begin(graph, input, weight, bias);
  for (int i = 0; i < 3; i++) parts.params.axes[i] = layer_axis(&window.axes[i], is_transposed);
  parts.params.groups = (int32_t)groups;
  parts.params.is_transposed = is_transposed;
  wick_use_integer_operands(graph, &integer, given_bias, &parts);
  if (is_blockwise && !wick_make_blockwise_conv(graph, &parts)) return NULL;
  wick_ir_value *layer = wick_add_layer(graph, &wick_op_conv_layer, &parts);
  return window.rank == 1 ? WICK_ADD(graph, &wick_op_squeeze, layer, height) : layer;
}

wick_ir_value *wick_recognize_convolutions(wick_graph *graph, wick_node *node) {
  return recognize_convolution(graph, node, false);
}

wick_ir_value *wick_recognize_variable_convolutions(wick_graph *graph, wick_node *node) {
  return recognize_convolution(graph, node, true);
}
