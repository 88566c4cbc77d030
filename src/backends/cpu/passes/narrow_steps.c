// A norm between casts from and to a half type reads and writes the halves itself. So does a pool,
// if its image is channels-last and fills vectors.
#include "backends/cpu/passes/passes.h"
#include "ops/nn/pool.h"

enum { FEWEST_CHANNELS = 8 };

static const wick_op *half_pool(const wick_op *op) {
  return op == &wick_op_max_pool2d            ? &wick_op_half_max_pool
         : op == &wick_op_avg_pool2d          ? &wick_op_half_avg_pool
         : op == &wick_op_adaptive_avg_pool2d ? &wick_op_half_adaptive_avg_pool
                                              : NULL;
}

wick_ir_value *wick_narrow_steps(wick_graph *graph, wick_node *node) {
  if (node->step.op == &wick_op_sym_size) {  // which would keep a norm's cast alive
    wick_graph_set_arg(graph, node, 0, wick_skip_widening(graph, wick_node_arg(graph, node, 0)));
    return NULL;
  }
  wick_ir_value *out = wick_node_out(graph, node, 0), *end = wick_skip_narrowing(graph, out);
  if (end == out) return NULL;
  int order[WICK_MAX_RANK];
  const wick_ir_value *result = wick_skip_permute(graph, end, order);
  const wick_node *wide = result->producer;
  if (!wide || wide->step.outs.count != 1 || result->uses > 1 || end->uses > 1) return NULL;
  bool is_norm = wide->step.op == &wick_op_layer_norm || wide->step.op == &wick_op_rms_norm;
  const wick_op *op = is_norm ? wide->step.op : half_pool(wide->step.op);
  if (!op) return NULL;
  wick_ir_value *args[WICK_MAX_ARGS];
  int count = wick_list_args(graph, wide, args);
  args[0] = wick_skip_widening(graph, args[0]);
  const wick_tensor *input = wick_ir_tensor(args[0]);
  bool fits =
      is_norm || (input->rank == 4 && input->strides[1] == 1 && input->sizes[1] >= FEWEST_CHANNELS);
  if (input->dtype != wick_ir_tensor(out)->dtype || !fits) return NULL;
  return wick_graph_permute(
      graph, wick_graph_add_with(graph, op, NULL, args, (size_t)count, input->dtype), order);
}
