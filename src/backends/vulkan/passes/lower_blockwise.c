// Each linear blockwise layer whose weights the driver can hold gets the GPU's op. Its input is
// quantized by the CPU's own steps, which the CPU's passes then fuse, and which run on either side.
#include "backends/cpu/passes/passes.h"
#include "backends/vulkan/kernels/blockwise.h"
#include "backends/vulkan/lowering.h"
#include "backends/vulkan/model.h"

// Padding would make smaller groups as large as floats.
enum { SMALLEST_GROUP = 8 };

wick_ir_value *wick_lower_gpu_blockwise(wick_graph *graph, wick_node *node) {
  if (node->step.op != &wick_op_linear_layer) return NULL;
  wick_call call = wick_node_call(graph, node);
  wick_layer layer = wick_layer_of(&call, 0);
  const wick_blockwise_format *format = &layer.params->blocks.format;
  if (!wick_is_blockwise_layer(layer.params) || format->group_size < SMALLEST_GROUP ||
      (uint64_t)wick_round_up(wick_vk_blockwise_bytes(&layer), WICK_VK_ALIGNMENT) >
          graph->cpu->gpu->gpu->device.adapter.info.largest_tensor_bytes)
    return NULL;
  node->step.op = &wick_vk_op_blockwise_linear;
  if (!wick_arg_given(&call, WICK_LAYER_INPUT_SCALES)) return NULL;
  wick_row_rule rule = wick_layer_row_rule(&layer);
  rule.format =
      (wick_blockwise_format){.groups = 1, .group_size = wick_blockwise_depth(format), .bits = 8};
  rule.item_size = 1;
  wick_split_quantization(graph, node, &rule);
  return NULL;
}
