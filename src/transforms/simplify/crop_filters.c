// A convolution loses the outer taps that meet nothing but zeros of its padding, as those of a
// widely dilated filter do on a small map. Infinite weights would make NaNs of those, and stay.
#include "transforms/recognize/layers.h"
#include "transforms/rewrites.h"

static bool meets_input(const wick_axis *axis, int64_t tap) {
  wick_positions positions = wick_axis_positions(axis, tap, 0, axis->input);
  return positions.first < positions.end;
}

wick_ir_value *wick_crop_filters(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_conv_layer) return NULL;
  wick_layer_params *params = wick_node_attributes(node);
  if (params->is_transposed || params->pad_mode != WICK_PAD_ZEROS ||
      wick_is_blockwise_layer(params) || wick_node_arg(graph, node, WICK_LAYER_INPUT)->is_dynamic)
    return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_window window = wick_layer_window(&call);
  for (int i = 3 - window.rank; i < 3 && graph->status == WICK_OK; i++) {
    const wick_axis *axis = &window.axes[i];
    int64_t first = 0, end = axis->kernel;
    int64_t before = axis->pad_before, after = axis->pad_after;
    for (; first + 1 < end && before >= axis->dilation && !meets_input(axis, first); first++)
      before -= axis->dilation;
    for (; first + 1 < end && after >= axis->dilation && !meets_input(axis, end - 1); end--)
      after -= axis->dilation;
    if (end - first == axis->kernel) continue;
    wick_ir_value *weight = wick_node_arg(graph, node, WICK_LAYER_WEIGHT);
    if (!wick_has_finite_elements(weight)) return NULL;
    wick_graph_set_arg(graph, node, WICK_LAYER_WEIGHT,
                       WICK_ADD(graph, &wick_op_slice, weight, wick_graph_int(graph, i - 3),
                                wick_graph_int(graph, first), wick_graph_int(graph, end),
                                wick_graph_int(graph, 1)));
    params->axes[i].pad_before = (int32_t)before;
    params->axes[i].pad_after = (int32_t)after;
    if (end - first == 1) params->axes[i].dilation = 1;
  }
  return NULL;
}
