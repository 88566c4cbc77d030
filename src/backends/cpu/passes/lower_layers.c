// Each layer gets the CPU's op that suits it, and the step that prepares that op's input.
#include "backends/cpu/layers/depthwise.h"
#include "backends/cpu/layers/quantize_rows.h"
#include "backends/cpu/passes/passes.h"

_Static_assert(sizeof(wick_layer_params) == 224,
               "honour the new field in each layer, or lower it here");

// A step of its own quantizes the input, so that layers which read the same one can share it.
static void quantize_input(wick_graph *graph, wick_node *node, const wick_layer *layer) {
  wick_row_rule rule = wick_layer_row_rule(layer);
  wick_ir_value *args[] = {wick_node_arg(graph, node, WICK_LAYER_INPUT),
                           wick_node_arg(graph, node, WICK_LAYER_INPUT_SCALES),
                           wick_node_arg(graph, node, WICK_LAYER_INPUT_ZERO_POINTS)},
                *none = wick_graph_none(graph);
  wick_graph_set_arg(
      graph, node, WICK_LAYER_INPUT,
      wick_graph_add_with(graph, &wick_op_quantize_rows, &rule, args, WICK_COUNT(args), WICK_INT8));
  wick_graph_set_arg(graph, node, WICK_LAYER_INPUT_SCALES, none);
  wick_graph_set_arg(graph, node, WICK_LAYER_INPUT_ZERO_POINTS, none);
}

static void add_margins(wick_graph *graph, wick_node *node, const wick_layer *layer) {
  int64_t y = wick_transposed_margin(layer, 2), x = wick_transposed_margin(layer, 3);
  if (y == 0 && x == 0) return;
  wick_graph_set_arg(
      graph, node, WICK_LAYER_INPUT,
      WICK_ADD(graph, &wick_op_pad_channels_last, wick_node_arg(graph, node, WICK_LAYER_INPUT),
               WICK_INTS(graph, x, x, y, y), wick_graph_int(graph, layer->params->input_zero)));
}

// XNNPACK's files hold a signal as an image that is one pixel wide. As one line, it is the same in
// memory, and is read in long runs.
static wick_ir_value *lay_column_flat(wick_graph *graph, wick_node *node) {
  static const int turned[] = {0, 1, 3, 2};
  wick_layer_parts layer = wick_layer_parts_of(graph, node);
  const wick_tensor *input = wick_ir_tensor(layer.args[WICK_LAYER_INPUT]),
                    *weight = wick_ir_tensor(layer.args[WICK_LAYER_WEIGHT]);
  wick_layer_axis x = layer.params.axes[2];
  if (input->rank != 4 || input->sizes[3] != 1 || input->sizes[2] == 1 || x.pad_before ||
      x.pad_after || (weight->sizes[2] == 1 && !layer.params.input_activation.is_given))
    return NULL;
  layer.params.axes[2] = layer.params.axes[1];
  layer.params.axes[1] = x;
  for (int i = 0; i < WICK_LAYER_ARGS; i++) {
    const wick_tensor *arg = wick_operand_tensor(&layer.args[i]->operand);
    if (arg && arg->rank == 4) layer.args[i] = wick_graph_permute(graph, layer.args[i], turned);
  }
  return wick_graph_permute(graph, wick_add_layer(graph, node->step.op, &layer), turned);
}

wick_ir_value *wick_lower_layers(wick_graph *graph, wick_node *node) {
  if (!wick_is_layer(node)) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  bool is_blockwise = wick_is_blockwise_layer(layer.params);
  if (node->step.op == &wick_op_linear_layer) {
    node->step.op = is_blockwise ? &wick_op_blockwise_linear : &wick_op_packed_linear;
    if (wick_arg_given(&call, WICK_LAYER_INPUT_SCALES)) quantize_input(graph, node, &layer);
  } else if (layer.params->is_transposed) {
    wick_split_input_activation(graph, node);
    node->step.op = &wick_op_transposed_conv;
    add_margins(graph, node, &layer);
  } else if (wick_depthwise_suits(&layer)) {
    wick_split_input_activation(graph, node);
    wick_split_edge_padding(graph, node);
    return wick_add_inverted_residual(graph, node, NULL);
  } else if (is_blockwise) {
    node->step.op = &wick_op_blockwise_conv;
  } else {
    node->step.op = &wick_op_packed_conv;
    return lay_column_flat(graph, node);
  }
  return NULL;
}
