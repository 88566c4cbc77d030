#include "ir/pass.h"

#include "ops/core/call.h"

typedef struct tally {
  int32_t uses;
  bool is_made;
} tally;

#define VERIFY(condition, ...) WICK_CHECK(graph->error, condition, WICK_UNSUPPORTED, __VA_ARGS__)

// A list counts as one use of its items, however many nodes read it.
static wick_status count_uses(const wick_graph *graph, wick_ids ids, tally *tallies) {
  for (int i = 0; i < ids.count; i++) {
    const wick_ir_value *value = wick_graph_value(graph, ids.at[i]);
    bool is_list = value->operand.kind == WICK_LIST;
    VERIFY(is_list || value->is_constant || tallies[value->id].is_made,
           "%%%" PRId32 " is read before it is made", value->id);
    if (tallies[value->id].uses++ == 0 && is_list)
      WICK_TRY(count_uses(graph, value->operand.items, tallies));
  }
  return WICK_OK;
}

// The rule writes to the outputs, so it is given copies.
static wick_status check_shapes(const wick_graph *graph, const wick_node *node) {
  const wick_op *op = node->step.op;
  if (node->deferred || op->gives_scalar || op->shape_reads || op->is_users) return WICK_OK;
  wick_tensor copies[WICK_MAX_ARGS], *own[WICK_MAX_ARGS];
  int count = node->step.outs.count;
  for (int i = 0; i < count; i++) {
    wick_operand *out = &wick_node_out(graph, node, i)->operand;
    own[i] = out->tensor;
    copies[i] = *own[i];
    out->tensor = &copies[i];
  }
  wick_call call = wick_node_call(graph, node);
  wick_status status = wick_call_check(&call);
  if (status == WICK_OK) status = wick_call_shape(&call);
  for (int i = 0; i < count; i++) wick_node_out(graph, node, i)->operand.tensor = own[i];
  for (int i = 0; status == WICK_OK && i < count; i++) {
    VERIFY(own[i]->dtype == copies[i].dtype && wick_same_shape(own[i], &copies[i]),
           "%s gives %s %s, but its output is %s %s", op->names[0],
           wick_dtype_name(copies[i].dtype), wick_shape(&copies[i]).text,
           wick_dtype_name(own[i]->dtype), wick_shape(own[i]).text);
  }
  return status;
}

static wick_status verify(const wick_graph *graph, tally *tallies) {
  for (int i = 0; i < graph->inputs.count; i++) tallies[graph->inputs.at[i]].is_made = true;
  for (const wick_node *node = graph->first; node; node = node->next) {
    WICK_TRY(count_uses(graph, node->step.args, tallies));
    for (int i = 0; i < node->step.outs.count; i++) {
      const wick_ir_value *out = wick_node_out(graph, node, i);
      if (out->id != node->step.outs.at[i]) continue;  // it was replaced
      VERIFY(out->producer == node && !tallies[out->id].is_made,
             "%%%" PRId32 " is made by more than one node", out->id);
      tallies[out->id].is_made = true;
    }
    WICK_TRY(check_shapes(graph, node));
  }
  WICK_TRY(count_uses(graph, graph->outputs, tallies));
  for (wick_id id = 0; id < graph->value_count; id++) {
    int32_t uses = wick_graph_value(graph, id)->uses;
    VERIFY(!tallies[id].is_made || uses == tallies[id].uses,
           "%%%" PRId32 " has %" PRId32 " uses, but counts %" PRId32, id, tallies[id].uses, uses);
  }
  return WICK_OK;
}

wick_status wick_graph_verify(wick_graph *graph, const char *pass) {
  WICK_TRY(graph->status);
  wick_arena arena = wick_temporary_arena(graph->arena->memory);
  tally *tallies = WICK_NEW(&arena, tally, (size_t)graph->value_count);
  if (wick_graph_note_memory(graph, tallies) && !wick_graph_note(graph, verify(graph, tallies)))
    wick_error_prefix(graph->error, "the graph is broken after %s, which is a fault of Wick", pass);
  wick_arena_free(&arena);
  return graph->status;
}
