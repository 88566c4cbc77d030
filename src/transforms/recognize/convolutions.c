// A float32 or int8 convolution over one or two axes, with constant weights, becomes a
// channels-last layer.
#include <string.h>

#include "backends/cpu/layers/depthwise.h"
#include "ops/nn/convolution.h"
#include "transforms/quantize/blockwise.h"
#include "transforms/quantize/q8.h"
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

enum { PADDING_FACTOR = 4, SPARE_PADDING = 1024 };

// A layer's padding takes memory, and must stay within a tensor's limits. A transposed layer's is
// up to a kernel on each side.
static bool can_be_padded(const wick_tensor *input, const wick_window *window) {
  wick_tensor padded = *input;
  for (int i = 1; i <= window->rank; i++) {
    const wick_axis *axis = &window->axes[3 - i];
    int64_t padding = axis->pad_before + axis->pad_after;
    if (padding > PADDING_FACTOR * axis->input + SPARE_PADDING) return false;
    padded.sizes[padded.rank - i] += wick_max(padding, 2 * axis->kernel);
  }
  return wick_tensor_fits(&padded);
}

// NULL for what stays with the general operator.
static const wick_op *choose_layer(const wick_call *call, const wick_tensor *weight,
                                   const wick_window *window) {
  if (window->rank == 3) return NULL;
  if (!can_be_padded(wick_arg_tensor(call, WICK_CONV_INPUT), window)) return NULL;
  if (!wick_arg_int(call, WICK_CONV_TRANSPOSED))
    return wick_depthwise_suits(call->cpu->isa, weight, wick_arg_int(call, WICK_CONV_GROUPS),
                                window)
               ? &wick_op_depthwise
               : &wick_op_packed_conv;
  for (int i = 1; i < 3; i++) {
    if (window->axes[i].dilation != 1 || window->axes[i].kernel < window->axes[i].stride)
      return NULL;
  }
  return wick_arg_int(call, WICK_CONV_GROUPS) == 1 ? &wick_op_transposed_conv : NULL;
}

// Turns the arguments of an ordinary layer into those of a transposed one, which has two more.
static void transpose_args(wick_graph *graph, const wick_window *window, double zero,
                           wick_ir_value **args) {
  int64_t extra[2], margins[2];
  for (int i = 0; i < 2; i++) {
    const wick_axis *axis = &window->axes[1 + i];
    extra[i] = axis->output + axis->pad_before + axis->pad_after - axis->kernel -
               (axis->input - 1) * axis->stride;
    margins[i] = axis->kernel == axis->stride && extra[i] == 0
                     ? 0
                     : wick_ceil_div(axis->kernel, axis->stride);
  }
  if (margins[0] || margins[1]) {
    args[WICK_LAYER_INPUT] =
        WICK_ADD(graph, &wick_op_pad_channels_last, args[WICK_LAYER_INPUT],
                 WICK_INTS(graph, margins[1], margins[1], margins[0], margins[0]),
                 wick_graph_int(graph, (int64_t)zero));
  }
  args[WICK_LAYER_WEIGHT] =
      wick_graph_permute(graph, args[WICK_LAYER_WEIGHT], (const int[]){1, 0, 2, 3});
  args[WICK_LAYER_CONV_ARGS] = wick_graph_ints(graph, extra, 2);
  args[WICK_LAYER_CONV_ARGS + 1] = wick_graph_ints(graph, margins, 2);
}

void wick_recognize_convolutions(wick_graph *graph, wick_node *node, void *context) {
  (void)context;
  if (node->step.op != &wick_op_convolution) return;
  wick_ir_value *given_bias = wick_node_arg(graph, node, WICK_CONV_BIAS),
                *bias = wick_real_bias(graph, given_bias);
  if (!bias->is_constant) return;
  for (int i = WICK_CONV_BIAS + 1; i < node->step.args.count; i++) {
    if (!wick_node_arg(graph, node, i)->is_constant) return;
  }
  wick_ir_value *input = wick_node_arg(graph, node, WICK_CONV_INPUT),
                *weight = wick_node_arg(graph, node, WICK_CONV_WEIGHT);
  wick_integer_operands integer = {0};
  bool is_blockwise = false;
  if (!wick_is_weight(weight)) {
    int output_dim = !wick_is_number(wick_node_arg(graph, node, WICK_CONV_TRANSPOSED), 0);
    is_blockwise = !wick_find_integer_operands(graph, input, weight, output_dim, &integer);
    if (is_blockwise && (output_dim != 0 || !wick_is_blockwise_weight(graph, weight))) return;
    if (!is_blockwise) input = integer.input, weight = integer.weight;
  }
  wick_call call = wick_node_call(graph, node);
  wick_window window;
  wick_tensor result;
  if (wick_convolution_window(&call, &window, &result) != WICK_OK) return;
  const wick_op *op = choose_layer(&call, wick_ir_tensor(weight), &window);
  if (!op) return;

  const wick_axis *y = &window.axes[1], *x = &window.axes[2];
  wick_ir_value *height = wick_graph_int(graph, 2), *args[WICK_LAYER_CONV_ARGS + 2];
  if (window.rank == 1) {
    input = WICK_ADD(graph, &wick_op_unsqueeze, input, height);
    weight = WICK_ADD(graph, &wick_op_unsqueeze, weight, height);
  }
  wick_layer_args(graph, input, weight, bias, args);
  wick_use_integer_operands(graph, &integer, given_bias, args);
  args[WICK_LAYER_STRIDE] = WICK_INTS(graph, y->stride, x->stride);
  args[WICK_LAYER_PADDING] =
      WICK_INTS(graph, y->pad_before, x->pad_before, y->pad_after, x->pad_after);
  args[WICK_LAYER_DILATION] = WICK_INTS(graph, y->dilation, x->dilation);
  args[WICK_LAYER_GROUPS] = wick_node_arg(graph, node, WICK_CONV_GROUPS);
  if (op == &wick_op_transposed_conv) transpose_args(graph, &window, integer.zero, args);
  wick_ir_value *layer = is_blockwise ? wick_add_blockwise_conv(graph, args)
                                      : wick_graph_add(graph, op, args, strlen(op->signature));
  if (window.rank == 1) layer = WICK_ADD(graph, &wick_op_squeeze, layer, height);
  wick_graph_replace(graph, wick_node_out(graph, node, 0), layer);
}
