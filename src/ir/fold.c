#include "ir/fold.h"

#include "ops/core/call.h"
#include "ops/ops.h"

// A constant may be this much larger than what it is made from. More would trade memory for little.
enum { GROWTH_FACTOR = 8, GROWTH_BYTES = 4 << 20 };

wick_ir_value *wick_graph_add_with(wick_graph *graph, const wick_op *op, const void *attributes,
                                   wick_ir_value *const *args, size_t arg_count, wick_dtype dtype) {
  wick_node *node = wick_graph_insert(graph, op, attributes, args, arg_count, &dtype, 1);
  if (!node) return NULL;
  wick_ir_value *out = wick_node_out(graph, node, 0);
  if (graph->folds_constants) wick_graph_fold(graph, node);
  return graph->status == WICK_OK ? out : NULL;
}

wick_ir_value *wick_graph_layout(wick_graph *graph, wick_ir_value *value, const int *order) {
  if (!value) return NULL;
  const wick_tensor *tensor = wick_ir_tensor(value);
  wick_ir_value *args[] = {
      value, order ? wick_graph_dims(graph, order, tensor->rank) : wick_graph_none(graph)};
  return wick_graph_add_with(graph, &wick_op_layout, NULL, args, 2, tensor->dtype);
}

void wick_graph_place_layouts(wick_graph *graph, wick_node *node) {
  const char *layouts = node->step.op->layouts;
  wick_node *cursor = graph->cursor;
  graph->cursor = node;
  for (int i = 0; layouts && layouts[i] && i < node->step.args.count; i++) {
    wick_ir_value *arg = wick_node_arg(graph, node, i);
    if (layouts[i] == '-' || arg->operand.kind != WICK_TENSOR) continue;
    int order[WICK_MAX_RANK];
    for (int d = 0; d < WICK_MAX_RANK; d++) order[d] = d;
    if (layouts[i] == 'L') wick_channels_last_order(wick_ir_tensor(arg)->rank, order);
    wick_graph_set_arg(graph, node, i,
                       wick_graph_layout(graph, arg, layouts[i] == 'R' ? NULL : order));
  }
  graph->cursor = cursor;
}

wick_status wick_graph_evaluate(wick_graph *graph, const wick_node *node,
                                wick_tensor *const *targets, wick_error *run_error) {
  wick_call call = wick_node_call(graph, node);
  int64_t offset = 0;
  if (wick_call_bind_view(&call, &offset)) {
    wick_node_out(graph, node, 0)->is_temporary = wick_node_arg(graph, node, 0)->is_temporary;
    wick_graph_note(graph, wick_call_admit_view(&call, graph->arena->memory));
    return graph->status;
  }
  for (int i = 0; i < node->step.outs.count; i++) {
    wick_ir_value *value = wick_node_out(graph, node, i);
    if (value->operand.kind != WICK_TENSOR) continue;
    wick_tensor *out = value->operand.tensor, *target = targets ? targets[value->id] : NULL;
    value->is_temporary = true;
    out->data = target && wick_same_layout(out, target)
                    ? target->data
                    : wick_arena_data(graph->arena, wick_tensor_bytes(out));
    if (!wick_graph_note_memory(graph, out->data)) return graph->status;
  }
  if (!wick_call_has_work(&call)) return WICK_OK;
  wick_arena scratch = {.memory = graph->arena->memory, .is_temporary = graph->arena->is_temporary};
  int64_t bytes = wick_call_scratch_size(&call);
  // Where it needs none, it may still add 0 to the address.
  call.scratch = bytes ? wick_arena_data(&scratch, bytes) : &scratch;
  call.error = run_error;
  wick_status status =
      wick_graph_note_memory(graph, call.scratch) ? wick_call_run(&call) : graph->status;
  wick_arena_free(&scratch);
  return status;
}

typedef int64_t tensor_measure(const wick_tensor *t);

static int64_t constant_bytes(const wick_graph *graph, const wick_ir_value *value,
                              tensor_measure *measure) {
  // A half type counts as float32, so that a model folds alike in each.
  const wick_tensor *t = wick_operand_tensor(&value->operand);
  if (t) return wick_size_mul(measure(t), wick_is_half(t->dtype) ? 2 : 1);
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
    bool shape_suffices = wick_arg_is_in(node->step.op->shape_only, i) && !arg->is_dynamic;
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

bool wick_node_needs_widening(const wick_graph *graph, const wick_node *node) {
  for (int i = 0; node->step.op->widens && i < node->step.args.count; i++) {
    const wick_tensor *t = wick_operand_tensor(&wick_node_arg(graph, node, i)->operand);
    if (t && t->dtype != wick_op_dtype(node->step.op, t->dtype)) return true;
  }
  return false;
}

bool wick_graph_fold(wick_graph *graph, wick_node *node) {
  const wick_op *op = node->step.op;
  bool can_run =
      !op->pack && (op->run || op->gives_scalar) && !wick_node_needs_widening(graph, node);
  if (!can_run || op->is_random || !has_constant_args(graph, node)) return false;
  wick_call call = wick_node_call(graph, node);
  int64_t offset = 0;
  if (!wick_graph_shape(graph, node)) return false;  // strides may have changed
  if (!wick_call_view(&call, &offset) && !stays_small(graph, node)) return false;
  if (op->layouts) {
    wick_graph_place_layouts(graph, node);
    if (graph->status != WICK_OK || !has_constant_args(graph, node)) return false;
    if (!wick_graph_shape(graph, node)) return false;  // outputs may follow them
  }
  wick_status status = wick_graph_evaluate(graph, node, NULL, NULL);
  if (status == WICK_CANCELLED)
    wick_graph_note(graph, WICK_FAIL_CANCELLED(wick_graph_error(graph)));
  if (status != WICK_OK) return false;  // the call stays, to fail in the run that reaches it
  for (int i = 0; i < node->step.outs.count; i++) {
    wick_ir_value *out = wick_node_out(graph, node, i);
    out->producer = NULL;
    out->is_constant = true;
    out->is_dynamic = false;
  }
  return wick_graph_prune(graph, node);
}
