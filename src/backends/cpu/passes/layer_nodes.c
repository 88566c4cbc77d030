// What the CPU's passes share about the nodes of its layers.
#include "backends/cpu/passes/passes.h"

bool wick_is_cpu_linear(const wick_node *node) {
  return node &&
         (node->step.op == &wick_op_packed_linear || node->step.op == &wick_op_blockwise_linear);
}

bool wick_is_pointwise(const wick_graph *graph, const wick_node *node) {
  if (node->step.op != &wick_op_packed_conv) return false;
  wick_call call = wick_node_call(graph, node);
  wick_window window = wick_layer_window(&call);
  for (int i = 0; i < 3; i++) {
    const wick_axis *axis = &window.axes[i];
    if (axis->kernel != 1 || axis->stride != 1 || axis->pad_before || axis->pad_after) return false;
  }
  wick_layer layer = wick_layer_of(&call, 0);
  return layer.groups == 1 && !layer.params->input_activation.is_given;
}

void wick_group_append(wick_layer_group *group, const wick_node *node) {
  const wick_layer_params *layers = node->step.attributes;
  for (int i = 0; i < node->step.args.count / WICK_LAYER_ARGS; i++)
    group->layers[group->count++] = layers[i];
}

wick_ir_value *wick_add_inverted_residual(wick_graph *graph, const wick_node *first,
                                          const wick_node *second) {
  wick_layer_group group = {0};
  wick_ir_value *args[WICK_MOST_LAYERS * WICK_LAYER_ARGS];
  int count = wick_list_args(graph, first, args);
  wick_group_append(&group, first);
  if (first->step.op == &wick_op_inverted_residual) {
    group.filter = ((const wick_layer_group *)first->step.attributes)->filter;
  } else if (second) {
    group.filter = 1;
  }
  if (second) {
    wick_ir_value **next = args + count;
    count += wick_list_args(graph, second, next);
    next[WICK_LAYER_INPUT] = wick_graph_none(graph);
    wick_group_append(&group, second);
  }
  return wick_graph_add_with(graph, &wick_op_inverted_residual, &group, args, (size_t)count,
                             WICK_FLOAT32);
}
