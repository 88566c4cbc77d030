// For half precision, state that is only written in parts and read as attention's keys or values
// becomes bfloat16, which has float32's range.
#include "backends/cpu/passes/passes.h"

#define LARGEST_BFLOAT16 0x1.fep127

// The argument that holds what an op writes into a cache, or -1.
static int written_arg(const wick_node *node) {
  const wick_op *op = node->step.op;
  if (op == &wick_op_update_cache || op == &wick_op_update_cache_with_indices) return 0;
  if (op == &wick_op_slice_scatter) return 1;
  return op == &wick_op_index_put ? 2 : -1;
}

// The argument of which a node's output is a view or a later state, or -1.
static int followed_arg(const wick_graph *graph, const wick_node *node) {
  const wick_op *op = node->step.op;
  if (op == &wick_op_index_put && wick_node_arg(graph, node, 3)->operand.integer) return -1;
  if (written_arg(node) >= 0) return wick_updated_arg(op);
  return op == &wick_op_layout || op == &wick_op_permute || op == &wick_op_slice ||
                 op == &wick_op_expand || wick_is_reshape(node)
             ? 0
             : -1;
}

typedef struct cache_uses {
  int32_t others;  // that would need float32
  bool is_attended;
} cache_uses;

// `inputs` has, for each value, 1 + the index of the input that it comes from, or 0.
static void count_uses(const wick_graph *graph, int32_t *inputs, cache_uses *uses) {
  for (const wick_node *node = graph->first; node; node = node->next) {
    const wick_op *op = node->step.op;
    int arg = followed_arg(graph, node);
    if (arg >= 0) {
      const wick_ir_value *out = wick_node_out(graph, node, 0);
      inputs[out->id] = inputs[node->step.args.at[arg]];
      uses[inputs[out->id]].others += out->uses - 1;
    }
    for (int i = 1; i <= 2 && (op == &wick_op_attention || op == &wick_op_custom_sdpa); i++) {
      uses[inputs[node->step.args.at[i]]].others--;
      uses[inputs[node->step.args.at[i]]].is_attended = true;
    }
  }
}

static wick_ir_value *add_rounding(wick_graph *graph, wick_ir_value *value) {
  return wick_graph_cast(
      graph,
      WICK_ADD(graph, &wick_op_clamp, value, wick_graph_real(graph, -LARGEST_BFLOAT16),
               wick_graph_real(graph, LARGEST_BFLOAT16)),
      WICK_BFLOAT16);
}

wick_status wick_narrow_caches(wick_graph *graph) {
  if (!graph->private_updates) return WICK_OK;
  int32_t count = graph->value_count,
          *inputs = wick_graph_new(graph, (size_t)count, sizeof *inputs);
  cache_uses *uses = wick_graph_new(graph, (size_t)graph->inputs.count + 1, sizeof *uses);
  if (!inputs || !uses) return graph->status;
  for (int32_t i = 0; i < graph->inputs.count; i++) {
    const wick_ir_value *input = wick_graph_value(graph, graph->inputs.at[i]);
    if (graph->private_updates[i] < 0 || !wick_is_f32(input)) continue;
    inputs[input->id] = 1 + i;
    uses[1 + i].others = input->uses;
  }
  count_uses(graph, inputs, uses);
  for (int32_t id = 0; id < count; id++) {
    int32_t input = inputs[id];
    // Its one other use is to become the new state.
    if (input && uses[input].is_attended && uses[input].others == 1 &&
        inputs[graph->outputs.at[graph->private_updates[input - 1]]] == input)
      graph->operands[id]->tensor->dtype = WICK_BFLOAT16;
  }
  for (wick_node *node = graph->first; node; node = node->next) {
    int arg = written_arg(node);
    if (arg < 0 || !inputs[node->step.outs.at[0]] || wick_is_f32(wick_node_out(graph, node, 0)))
      continue;
    graph->cursor = node;
    wick_graph_set_arg(graph, node, arg, add_rounding(graph, wick_node_arg(graph, node, arg)));
  }
  graph->cursor = NULL;
  return graph->status;
}
