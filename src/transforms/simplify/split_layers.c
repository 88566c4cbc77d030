// Takes out of a layer what a back end's kernel cannot do, as a node of its own.
#include "transforms/simplify/split_layers.h"

#include "transforms/recognize/layers.h"
#include "transforms/recognize/pads.h"
#include "transforms/rewrites.h"

static wick_ir_value *add_activation(wick_graph *graph, const wick_input_activation *activation,
                                     wick_ir_value *x) {
  wick_ir_value *one = wick_graph_int(graph, 1);
  switch (activation->function) {
    case WICK_UNARY_SILU: return WICK_ADD(graph, &wick_op_silu, x);
    case WICK_UNARY_HARDSWISH: return WICK_ADD(graph, &wick_op_hardswish, x);
    case WICK_UNARY_ELU: return WICK_ADD(graph, &wick_op_elu, x, one, one, one);
    case WICK_UNARY_LEAKY_RELU:
      return WICK_ADD(graph, &wick_op_leaky_relu, x, wick_graph_real(graph, activation->slope));
    default:
      return WICK_ADD(graph, &wick_op_clamp, x, wick_graph_real(graph, activation->min),
                      wick_graph_real(graph, activation->max));
  }
}

void wick_split_input_activation(wick_graph *graph, wick_node *layer) {
  wick_layer_params *params = wick_node_attributes(layer);
  if (!params->input_activation.is_given) return;
  wick_ir_value *input = wick_node_arg(graph, layer, WICK_LAYER_INPUT);
  wick_graph_set_arg(graph, layer, WICK_LAYER_INPUT,
                     add_activation(graph, &params->input_activation, input));
  params->input_activation = (wick_input_activation){0};
}

void wick_split_edge_padding(wick_graph *graph, wick_node *layer) {
  wick_layer_params *params = wick_node_attributes(layer);
  if (params->pad_mode == WICK_PAD_ZEROS) return;
  wick_split_input_activation(graph, layer);
  wick_ir_value *input = wick_node_arg(graph, layer, WICK_LAYER_INPUT);
  wick_padding padding = {.mode = params->pad_mode};
  for (int d = 2, rank = wick_ir_tensor(input)->rank; d < rank; d++) {
    wick_layer_axis *axis = &params->axes[d + 3 - rank];
    padding.before[d] = axis->pad_before;
    padding.after[d] = axis->pad_after;
    axis->pad_before = axis->pad_after = 0;
  }
  wick_graph_set_arg(graph, layer, WICK_LAYER_INPUT, wick_add_edge_pad(graph, input, padding));
  params->pad_mode = WICK_PAD_ZEROS;
}

void wick_split_input_cast(wick_graph *graph, wick_node *layer) {
  wick_layer_params *params = wick_node_attributes(layer);
  if (!wick_is_half(params->types.input)) return;
  params->types.input = WICK_FLOAT32;
  wick_graph_set_arg(
      graph, layer, WICK_LAYER_INPUT,
      wick_graph_cast(graph, wick_node_arg(graph, layer, WICK_LAYER_INPUT), WICK_FLOAT32));
}

wick_ir_value *wick_split_casts(wick_graph *graph, wick_node *node) {
  if (!wick_is_layer(node)) return NULL;
  wick_layer_parts layer = wick_layer_parts_of(graph, node);
  wick_layer_types *types = &layer.params.types;
  wick_dtype result = types->output, *each[] = {&types->input, &types->weight, &types->output};
  bool has_halves = false;
  for (size_t i = 0; i < WICK_COUNT(each); i++) {
    if (wick_is_half(*each[i])) *each[i] = WICK_FLOAT32, has_halves = true;
  }
  static const int tensors[] = {WICK_LAYER_INPUT, WICK_LAYER_WEIGHT, WICK_LAYER_RESIDUAL};
  for (size_t i = 0; i < WICK_COUNT(tensors); i++) {
    wick_ir_value **arg = &layer.args[tensors[i]];
    if (!wick_is_float(*arg) || wick_is_f32(*arg)) continue;
    *arg = wick_graph_cast(graph, *arg, WICK_FLOAT32);
    has_halves = true;
  }
  return has_halves ? wick_graph_cast(graph, wick_add_layer(graph, node->step.op, &layer), result)
                    : NULL;
}

static wick_ir_value *split_leak(wick_graph *graph, const wick_node *node) {
  wick_layer_parts layer = wick_layer_parts_of(graph, node);
  if (layer.params.function != WICK_UNARY_LEAKY_RELU) return NULL;
  wick_ir_value *slopes = layer.args[WICK_LAYER_SLOPES], *out = wick_node_out(graph, node, 0);
  wick_ir_value *slope = wick_graph_real(graph, layer.params.slope);
  layer.params.function = WICK_UNARY_NONE;
  layer.params.slope = 0;
  layer.args[WICK_LAYER_SLOPES] = wick_graph_none(graph);
  wick_ir_value *sums = wick_add_layer(graph, node->step.op, &layer);
  if (slopes->operand.kind == WICK_NONE) return WICK_ADD(graph, &wick_op_leaky_relu, sums, slope);
  for (int d = 2; node->step.op == &wick_op_conv_layer && d < wick_ir_tensor(out)->rank; d++)
    slopes = WICK_ADD(graph, &wick_op_unsqueeze, slopes, wick_graph_int(graph, 1));
  return WICK_ADD(graph, &wick_op_prelu, sums, slopes);
}

wick_ir_value *wick_split_layers(wick_graph *graph, wick_node *node) {
  if (!wick_is_layer(node)) return NULL;
  wick_split_input_activation(graph, node);
  wick_split_edge_padding(graph, node);
  return split_leak(graph, node);
}
