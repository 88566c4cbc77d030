// A factor for each image and channel, as squeeze-and-excite gives, moves into the 1x1 convolution
// that reads the product.
#include "backends/cpu/passes/passes.h"

wick_ir_value *wick_fuse_squeeze_excite(wick_graph *graph, wick_node *node) {
  if (!wick_is_pointwise(graph, node)) return NULL;
  int order[WICK_MAX_RANK];
  wick_ir_value *input = wick_node_arg(graph, node, WICK_LAYER_INPUT);
  const wick_node *product =
      wick_only_made_by(graph, wick_skip_permute(graph, input, order), &wick_op_mul);
  for (int side = 0; product && input->uses == 1 && side < 2; side++) {
    wick_ir_value *gate = wick_node_arg(graph, product, side),
                  *gated = wick_node_arg(graph, product, 1 - side);
    wick_tensor wanted = *wick_ir_tensor(wick_node_out(graph, product, 0));
    if (!wick_is_float(gate) || !wick_is_float(gated) ||
        wick_ir_tensor(gate)->dtype != wanted.dtype ||
        wick_ir_tensor(gated)->dtype != wanted.dtype ||
        !wick_same_shape(wick_ir_tensor(gated), &wanted))
      continue;
    for (int d = 2; d < wanted.rank; d++) wanted.sizes[order[d]] = 1;
    if (!wick_same_shape(wick_ir_tensor(gate), &wanted)) continue;
    wick_ir_value *args[WICK_LAYER_ARGS + 1];
    wick_list_args(graph, node, args);
    args[WICK_LAYER_INPUT] = wick_graph_permute(graph, gated, order);
    args[WICK_LAYER_ARGS] = wick_graph_permute(graph, gate, order);
    return wick_graph_add_with(graph, &wick_op_excited_conv, node->step.attributes, args,
                               WICK_COUNT(args), WICK_FLOAT32);
  }
  return NULL;
}
