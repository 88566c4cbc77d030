// On planes, a large window takes each output near a border alone. That repays a copy to
// channels-last, which is no step if the image lies so already.
#include "backends/cpu/passes/passes.h"

enum { FEWEST_TAPS = 25, FEWEST_CHANNELS = 8 };

wick_ir_value *wick_lay_pools_last(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  int axes = op == &wick_op_max_pool2d || op == &wick_op_avg_pool2d   ? 2
             : op == &wick_op_max_pool3d || op == &wick_op_avg_pool3d ? 3
                                                                      : 0;
  if (!axes || !wick_has_constant_options(graph, node)) return NULL;
  wick_ir_value *input = wick_node_arg(graph, node, 0);
  const wick_tensor *t = wick_ir_tensor(input),
                    *out = wick_ir_tensor(wick_node_out(graph, node, 0));
  if (t->rank != axes + 2 || !wick_is_f32(input) || t->sizes[1] < FEWEST_CHANNELS) return NULL;
  wick_call call = wick_node_call(graph, node);
  int64_t reads = wick_numel(out), taps = 1;
  for (int i = 0; i < axes; i++)
    taps = wick_size_mul(taps, wick_arg_int_at(&call, 1, wick_arg_length(&call, 1) > 1 ? i : 0));
  if (taps < FEWEST_TAPS || wick_size_mul(reads, taps) / 3 < wick_numel(t)) return NULL;
  static const int orders[2][5] = {{0, 2, 3, 1}, {0, 2, 3, 4, 1}};
  wick_graph_set_arg(graph, node, 0, wick_graph_layout(graph, input, orders[axes - 2]));
  return NULL;
}
