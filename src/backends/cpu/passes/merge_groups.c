// An integer convolution's small groups are merged, with zeros between their weights, until their
// outputs fill a vector of the GEMM. Its products of bytes cost less than the empty lanes would.
#include <string.h>

#include "backends/cpu/layers/depthwise.h"
#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/passes/passes.h"

static wick_ir_value *block_diagonal(wick_graph *graph, const wick_tensor *weight, int64_t outputs,
                                     int64_t blocks) {
  wick_tensor like = *weight, filter = *weight;
  like.sizes[1] *= blocks;
  wick_tensor_lay_out(&like, NULL);
  wick_ir_value *merged = wick_graph_constant(graph, &like);
  if (!merged) return NULL;
  int8_t *to = memset(wick_ir_tensor(merged)->data, 0, (size_t)wick_numel(&like));
  wick_tensor_remove_dim(&filter, 0);
  int64_t terms = wick_numel(&filter);
  for (int64_t i = 0; i < terms; i++) {
    const int8_t *from = wick_at(weight, wick_offset_of(&filter, i));
    for (int64_t channel = 0; channel < like.sizes[0]; channel++) {
      to[(channel * blocks + channel / outputs % blocks) * terms + i] =
          from[channel * weight->strides[0]];
    }
  }
  return merged;
}

wick_ir_value *wick_merge_groups(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_conv_layer) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  if (!layer.is_integer || layer.params->is_transposed || layer.params->weight_zero != 0)
    return NULL;
  wick_tensor weight = *layer.weight;
  int64_t lanes = wick_int8_layer_kernel(&layer).lanes, outputs = weight.sizes[0] / layer.groups;
  int64_t blocks = lanes / outputs;
  while (blocks > 1 && layer.groups % blocks != 0) blocks--;
  if (blocks <= 1 || weight.sizes[1] >= 4 * lanes ||  // such rows are whole vectors already
      blocks * (wick_numel(&weight) / weight.sizes[0]) > WICK_LONGEST_INTEGER_SUM)
    return NULL;
  bool fills_vectors = weight.sizes[1] > 1 && blocks * outputs == lanes &&
                       wick_int8_takes_groups(&layer, lanes, blocks * weight.sizes[1]);
  if (wick_depthwise_suits(&layer) && !fills_vectors) return NULL;
  wick_ir_value *merged = block_diagonal(graph, &weight, outputs, blocks);
  if (!merged) return NULL;
  wick_graph_set_arg(graph, node, WICK_LAYER_WEIGHT, merged);
  ((wick_layer_params *)wick_node_attributes(node))->groups /= (int32_t)blocks;
  return NULL;
}
