// Running a node at load time.
#include "ir/build.h"
#include "ops/core/call.h"

// A constant may be this much larger than what it is made from. More would trade memory for little.
enum { GROWTH_FACTOR = 8, GROWTH_BYTES = 4 << 20 };

typedef int64_t tensor_measure(const wick_tensor *t);

static int64_t constant_bytes(const wick_graph *graph, const wick_ir_value *value,
                              tensor_measure *measure) {
  if (value->operand.kind == WICK_TENSOR) return measure(wick_ir_tensor(value));
  int64_t bytes = 0;
  for (int i = 0; value->operand.kind == WICK_LIST && i < value->operand.items.count; i++) {
    bytes = wick_size_add(
        bytes, constant_bytes(graph, wick_graph_value(graph, value->operand.items.at[i]), measure));
  }
  return bytes;
}

static bool has_constant_args(const wick_graph *graph, const wick_node *node) {
  for (int i = 0; i < node->step.args.count; i++) {
    const wick_ir_value *arg = wick_node_arg(graph, node, i);
    bool shape_suffices = i < 32 && (node->step.op->shape_only >> i & 1) && !arg->is_dynamic;
    if (!arg->is_constant && !shape_suffices) return false;
  }
  return true;
}

// An argument that repeats its elements takes little memory, but as much time as any of its shape.
static bool stays_small(const wick_graph *graph, const wick_node *node) {
  int64_t stored = 0, read = 0;
  for (int i = 0; i < node->step.args.count; i++) {
    const wick_ir_value *arg = wick_node_arg(graph, node, i);
    if (!arg->is_constant) continue;
    stored = wick_size_add(stored, constant_bytes(graph, arg, wick_tensor_span));
    read = wick_size_add(read, constant_bytes(graph, arg, wick_tensor_bytes));
  }
  int64_t written = constant_bytes(graph, wick_node_out(graph, node, 0), wick_tensor_span);
  return wick_max(read, written) <= wick_size_mul(stored, GROWTH_FACTOR) + GROWTH_BYTES;
}

static bool take_memory(wick_graph *graph, int64_t bytes, void **data) {
  *data = wick_arena_data(graph->arena, bytes);
  return wick_graph_note_memory(graph, *data) != NULL;
}

// A call that fails is left in the graph, to fail in the run that reaches it.
static bool compute(wick_graph *graph, wick_node *node) {
  wick_graph_place_layouts(graph, node);
  if (graph->status != WICK_OK || !has_constant_args(graph, node)) return false;
  if (node->step.op->layouts && !wick_graph_shape(graph, node))
    return false;  // outputs may follow them
  wick_call call = wick_node_call(graph, node);
  call.error = NULL;
  for (int i = 0; i < node->step.outs.count; i++) {
    wick_ir_value *out = wick_node_out(graph, node, i);
    if (out->operand.kind != WICK_TENSOR) continue;
    out->is_temporary = true;
    if (!take_memory(graph, wick_tensor_bytes(out->operand.tensor), &out->operand.tensor->data))
      return false;
  }
  if (!wick_call_has_work(&call)) return true;
  if (!take_memory(graph, wick_call_scratch_size(&call), &call.scratch)) return false;
  wick_status status = wick_call_run(&call);
  if (status == WICK_CANCELLED)
    wick_graph_note(graph, WICK_FAIL_CANCELLED(wick_graph_error(graph)));
  return status == WICK_OK;
}

bool wick_graph_fold(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  if (op->is_random || op->pack || !has_constant_args(graph, node)) return false;
  wick_call call = wick_node_call(graph, node);
  int64_t offset = 0;
  if (!wick_graph_shape(graph, node)) return false;  // strides may have changed
  if (wick_call_view(&call, &offset)) {
    wick_ir_value *out = wick_node_out(graph, node, 0);
    if (!wick_graph_note(graph, wick_call_admit_view(&call, graph->arena->memory))) return false;
    if (offset) out->operand.tensor->data = (char *)out->operand.tensor->data + offset;
    out->is_temporary = wick_node_arg(graph, node, 0)->is_temporary;
  } else if (!stays_small(graph, node) || !compute(graph, node)) {
    return false;
  }
  for (int i = 0; i < node->step.outs.count; i++) {
    wick_ir_value *out = wick_node_out(graph, node, i);
    out->producer = NULL;
    out->is_constant = true;
    out->is_dynamic = false;
  }
  return wick_graph_prune(graph, node);
}
