#include "import/executorch/schemaless.h"

#include <string.h>

#include "ir/build.h"
#include "ops/core/call.h"
#include "ops/user/schemaless.h"
#include "ops/user/user.h"

// A tensor that the call was given in private.
typedef struct loan {
  int32_t value;
  wick_ir_value *tensor;
  struct loan *next;
} loan;

typedef struct site_builder {
  wick_importer *importer;
  wick_graph *graph;
  wick_site site;
  loan *loans;
  int64_t *notes;
  size_t note_count;
} site_builder;

static int64_t order_of(const site_builder *self, int32_t value) {
  const wick_pte_tensor *t = value < 0 ? NULL : wick_flow_tensor(self->importer->flow, value);
  return t ? wick_pack_order(t->order, t->tensor.rank) : 0;
}

static wick_ir_value *add_private(const site_builder *self, wick_ir_value *tensor, int32_t value,
                                  wick_ir_value *after) {
  wick_graph *graph = self->graph;
  wick_ir_value *args[] = {tensor, wick_graph_int(graph, order_of(self, value)), after};
  return wick_graph_add(graph, &wick_op_private, args, WICK_COUNT(args));
}

static wick_ir_value *read_value(site_builder *self, size_t arg, int32_t value) {
  const wick_flow *flow = self->importer->flow;
  wick_graph *graph = self->graph;
  for (const loan *each = self->loans; each; each = each->next) {
    if (each->value == value) return each->tensor;
  }
  wick_ir_value *read = wick_import_read(self->importer, value);
  if (!read || read->operand.kind != WICK_TENSOR) return read;
  if (!wick_site_writes(flow, &self->site, arg, value) &&
      !wick_site_declares_write(&self->site, arg, 0))
    return wick_graph_layout(graph, read, wick_flow_tensor(flow, value)->order);
  read = add_private(self, read, value, wick_graph_none(graph));
  loan *made = wick_graph_new(graph, 1, sizeof *made);
  if (!made) return NULL;
  *made = (loan){value, read, self->loans};
  self->loans = made;
  return read;
}

static wick_ir_value *read_argument(site_builder *self, size_t arg) {
  int32_t slot = self->site.args.at[arg];
  const wick_pte_value *value = &self->importer->flow->method->values[slot];
  self->notes[1 + arg] = order_of(self, slot);
  if (value->kind < WICK_PTE_INT_LIST) return read_value(self, arg, slot);
  self->notes[1 + arg] = (int64_t)self->note_count;
  self->notes[self->note_count++] = value->kind - WICK_PTE_INT_LIST;
  if (value->kind < WICK_PTE_TENSOR_LIST) return wick_import_read(self->importer, slot);
  wick_ir_value **items = wick_graph_new(self->graph, value->items.count, sizeof(wick_ir_value *));
  for (size_t i = 0; items && i < value->items.count; i++) {
    items[i] = read_value(self, arg, value->items.at[i]);
    self->notes[self->note_count++] = order_of(self, value->items.at[i]);
  }
  return wick_graph_list(self->graph, items, value->items.count);
}

static wick_dtype note_output(site_builder *self, size_t output) {
  int32_t value = self->site.outputs.at[output];
  const wick_pte_tensor *declared = wick_flow_tensor(self->importer->flow, value);
  int64_t *notes = self->notes + self->note_count;
  self->notes[1 + self->site.args.count + output] = (int64_t)self->note_count;
  self->note_count += WICK_NOTE_BOUNDS + (size_t)declared->tensor.rank;
  notes[WICK_NOTE_ORDER] = order_of(self, value);
  notes[WICK_NOTE_IS_DYNAMIC] = declared->is_dynamic;
  notes[WICK_NOTE_RANK] = declared->tensor.rank;
  memcpy(notes + WICK_NOTE_BOUNDS, declared->tensor.sizes,
         (size_t)declared->tensor.rank * sizeof *notes);
  return declared->tensor.dtype;
}

// Leaves the node with the operator that takes it.
static wick_status offer(wick_graph *graph, wick_node *node) {
  wick_call call = wick_node_call(graph, node);
  for (const wick_user_op *user = (const wick_user_op *)node->step.op; user; user = user->next) {
    node->step.op = &user->op;
    wick_status status = wick_user_shape(&call, user);
    if (status != WICK_DECLINED) return wick_call_blame(&call, status);
  }
  wick_graph_withdraw(graph, node);
  return WICK_DECLINED;
}

wick_status wick_import_schemaless(wick_importer *importer,
                                   const wick_pte_instruction *instruction) {
  const wick_flow *flow = importer->flow;
  wick_graph *graph = importer->graph;
  site_builder self = {.importer = importer, .graph = graph};
  wick_site_read(flow, instruction, &self.site);
  size_t arg_count = self.site.args.count, out_count = self.site.outputs.count;
  self.note_count = 1 + arg_count + out_count;
  size_t most_notes = self.note_count + out_count * (WICK_NOTE_BOUNDS + WICK_MAX_RANK);
  for (size_t i = 0; i < arg_count; i++)
    most_notes += 1 + wick_site_values(flow, &self.site, i).count;
  self.notes = wick_graph_new(graph, most_notes, sizeof *self.notes);
  wick_dtype *dtypes = wick_graph_new(graph, out_count + 1, sizeof *dtypes);
  WICK_TRY(graph->status);
  self.notes[0] = self.site.has_output_list;
  wick_ir_value *args[WICK_MAX_ARGS + 1];
  for (size_t i = 0; i < arg_count; i++) args[i] = read_argument(&self, i);
  for (size_t i = 0; i < out_count; i++) dtypes[i] = note_output(&self, i);
  args[arg_count] = wick_graph_ints(graph, self.notes, self.note_count);
  wick_node *node =
      wick_graph_insert(graph, self.site.op, NULL, args, arg_count + 1, dtypes, out_count + 1);
  if (!node) return graph->status;
  WICK_TRY(offer(graph, node));
  wick_ir_value *token = wick_node_out(graph, node, (int)out_count);
  token->is_dynamic = false;
  for (const loan *each = self.loans; each; each = each->next) {
    WICK_TRY(wick_import_write(importer, each->value,
                               add_private(&self, each->tensor, each->value, token)));
  }
  for (size_t i = 0; i < out_count; i++) {
    wick_ir_value *out = wick_node_out(graph, node, (int)i);
    out->is_dynamic = wick_flow_tensor(flow, self.site.outputs.at[i])->is_dynamic;
    WICK_TRY(wick_import_write(importer, self.site.outputs.at[i], out));
  }
  return WICK_OK;
}
