#include "ir/graph.h"

#include <string.h>

#include "ops/core/call.h"

enum { MOST_FUSED_NAMES = 12, MOST_VIEWS_TO_HEIR = 8 };

bool wick_graph_note(wick_graph *graph, wick_status status) {
  if (graph->status == WICK_OK) graph->status = status;
  return graph->status == WICK_OK;
}

bool wick_graph_has_all(const wick_graph *graph, wick_ir_value *const *values, size_t count) {
  bool has_all = graph->status == WICK_OK;
  for (size_t i = 0; has_all && i < count; i++) has_all = values[i] != NULL;
  return has_all;
}

void *wick_graph_note_memory(wick_graph *graph, void *block) {
  if (!block)
    wick_graph_note(graph, wick_memory_failure(graph->arena->memory, wick_graph_error(graph)));
  return block;
}

void *wick_graph_new(wick_graph *graph, size_t count, size_t item_size) {
  return graph->status == WICK_OK
             ? wick_graph_note_memory(graph, wick_arena_array(graph->arena, count, item_size))
             : NULL;
}

bool wick_graph_shape(wick_graph *graph, const wick_node *node) {
  wick_call call = wick_node_call(graph, node);
  if (node->step.op->shape_scratch_size) {
    call.scratch = wick_arena_data(graph->arena, node->step.op->shape_scratch_size(&call));
    if (!wick_graph_note_memory(graph, call.scratch)) return false;
  }
  return wick_graph_note(graph, wick_call_shape(&call));
}

wick_ir_value *wick_graph_literal(wick_graph *graph, wick_operand operand) {
  wick_ir_value *value = wick_graph_new(graph, 1, sizeof *value);
  if (!value) return NULL;
  void *table = graph->value_count == INT32_MAX
                    ? NULL
                    : wick_arena_grow(graph->arena, graph->operands, (size_t)graph->value_count,
                                      sizeof(wick_operand *));
  if (!wick_graph_note_memory(graph, table)) return NULL;
  *value = (wick_ir_value){.operand = operand, .id = graph->value_count++, .is_constant = true};
  graph->operands = table;
  graph->operands[value->id] = &value->operand;
  return value;
}

wick_ir_value *wick_graph_none(wick_graph *graph) {
  return wick_graph_literal(graph, (wick_operand){.kind = WICK_NONE});
}

wick_ir_value *wick_graph_int(wick_graph *graph, int64_t value) {
  return wick_graph_literal(graph, (wick_operand){.kind = WICK_INT, .integer = value});
}

wick_ir_value *wick_graph_real(wick_graph *graph, double value) {
  return wick_graph_literal(graph, (wick_operand){.kind = WICK_DOUBLE, .real = value});
}

static wick_ids new_ids(wick_graph *graph, size_t count) {
  return (wick_ids){wick_graph_new(graph, count, sizeof(wick_id)), (int32_t)count};
}

wick_ir_value *wick_graph_ints(wick_graph *graph, const int64_t *values, size_t count) {
  wick_ids items = new_ids(graph, count);
  for (size_t i = 0; i < count; i++) {
    wick_ir_value *item = wick_graph_int(graph, values[i]);
    if (!item) return NULL;
    items.at[i] = item->id;
  }
  return wick_graph_literal(graph, (wick_operand){.kind = WICK_LIST, .items = items});
}

wick_ir_value *wick_graph_dims(wick_graph *graph, const int *dims, int count) {
  int64_t wide[WICK_MAX_RANK];
  for (int d = 0; d < count; d++) wide[d] = dims[d];
  return wick_graph_ints(graph, wide, (size_t)count);
}

wick_ir_value *wick_graph_list(wick_graph *graph, wick_ir_value *const *items, size_t count) {
  if (!wick_graph_has_all(graph, items, count)) return NULL;
  wick_ir_value *list =
      wick_graph_literal(graph, (wick_operand){.kind = WICK_LIST, .items = new_ids(graph, count)});
  for (size_t i = 0; list && i < count; i++) {
    list->operand.items.at[i] = items[i]->id;
    list->is_constant &= items[i]->is_constant;
    list->is_dynamic |= items[i]->is_dynamic;
    list->is_unknown |= items[i]->is_unknown;
  }
  return list;
}

wick_ir_value *wick_graph_tensor(wick_graph *graph, const wick_tensor *tensor) {
  wick_tensor *copy = wick_graph_new(graph, 1, sizeof *copy);
  wick_ir_value *value =
      wick_graph_literal(graph, (wick_operand){.kind = WICK_TENSOR, .tensor = copy});
  if (!value) return NULL;
  *copy = *tensor;
  // C allows no arithmetic on NULL, not even the adding of 0 that a loop over no elements may do.
  static const wick_complex nothing;
  if (!tensor->data && wick_numel(tensor) == 0) copy->data = (void *)&nothing;
  value->is_constant = copy->data != NULL;
  return value;
}

wick_ir_value *wick_graph_constant(wick_graph *graph, const wick_tensor *like) {
  if (graph->status != WICK_OK) return NULL;
  wick_tensor tensor = *like;
  wick_tensor_make_dense(&tensor);
  tensor.data =
      wick_graph_note_memory(graph, wick_arena_data(graph->arena, wick_tensor_bytes(&tensor)));
  wick_ir_value *value = wick_graph_tensor(graph, &tensor);
  if (value) value->is_temporary = true;
  return value;
}

static void link_node(wick_graph *graph, wick_node *node) {
  node->next = graph->cursor;
  node->previous = graph->cursor ? graph->cursor->previous : graph->last;
  *(node->previous ? &node->previous->next : &graph->first) = node;
  *(node->next ? &node->next->previous : &graph->last) = node;
  graph->node_count++;
}

static void unlink_node(wick_graph *graph, wick_node *node) {
  if (graph->cursor == node) graph->cursor = node->next;
  *(node->previous ? &node->previous->next : &graph->first) = node->next;
  *(node->next ? &node->next->previous : &graph->last) = node->previous;
  graph->node_count--;
}

void wick_graph_move(wick_graph *graph, wick_node *node) {
  unlink_node(graph, node);
  link_node(graph, node);
}

void wick_graph_retain(wick_graph *graph, wick_ir_value *value) {
  if (value->uses++ > 0 || value->operand.kind != WICK_LIST) return;
  for (int i = 0; i < value->operand.items.count; i++)
    wick_graph_value(graph, value->operand.items.at[i])->uses++;
}

wick_node *wick_graph_new_node(wick_graph *graph, const wick_op *op, const void *attributes,
                               wick_ir_value *const *args, size_t arg_count,
                               const wick_dtype *dtypes, size_t out_count) {
  if (!wick_graph_has_all(graph, args, arg_count)) return NULL;
  wick_node *node = wick_graph_new(graph, 1, sizeof *node);
  wick_ids arg_ids = new_ids(graph, arg_count), out_ids = new_ids(graph, out_count);
  void *copy = op->attribute_size ? wick_graph_new(graph, 1, op->attribute_size) : NULL;
  if (graph->status != WICK_OK) return NULL;
  if (copy && attributes) memcpy(copy, attributes, op->attribute_size);
  node->step = (wick_step){.op = op,
                           .attributes = copy,
                           .args = arg_ids,
                           .outs = out_ids,
                           .name = graph->name ? graph->name : op->names[0],
                           .instruction = graph->instruction};
  bool is_dynamic = false;
  for (size_t i = 0; i < arg_count; i++) {
    arg_ids.at[i] = args[i]->id;
    is_dynamic |= args[i]->is_dynamic && !wick_arg_is_in(op->late_scalars, (int)i);
  }
  for (size_t i = 0; i < out_count; i++) {
    wick_ir_value *out = dtypes[i] == WICK_SCALAR_OUTPUT
                             ? wick_graph_int(graph, 0)
                             : wick_graph_tensor(graph, &(wick_tensor){.dtype = dtypes[i]});
    if (!out) return NULL;
    *out = (wick_ir_value){
        .operand = out->operand, .id = out->id, .producer = node, .is_dynamic = is_dynamic};
    out_ids.at[i] = out->id;
  }
  wick_call call = wick_node_call(graph, node);
  return wick_graph_note(graph, wick_call_check(&call)) ? node : NULL;
}

bool wick_graph_check(wick_graph *graph, const wick_node *node) {
  const wick_op *op = node->step.op;
  if (!wick_graph_shape(graph, node)) return false;
  wick_call call = wick_node_call(graph, node);
  return graph->is_eager || !op->check_constants ||
         wick_graph_note(graph, wick_call_blame(&call, op->check_constants(&call)));
}

void wick_graph_link(wick_graph *graph, wick_node *node) {
  for (int i = 0; i < node->step.args.count; i++)
    wick_graph_retain(graph, wick_node_arg(graph, node, i));
  link_node(graph, node);
}

wick_node *wick_graph_insert(wick_graph *graph, const wick_op *op, const void *attributes,
                             wick_ir_value *const *args, size_t arg_count, const wick_dtype *dtypes,
                             size_t out_count) {
  wick_node *node = wick_graph_new_node(graph, op, attributes, args, arg_count, dtypes, out_count);
  if (!node || !wick_graph_check(graph, node)) return NULL;
  wick_graph_link(graph, node);
  return node;
}

// Takes an unread node out of the graph, and puts it on the list of those whose arguments are still
// to be released. A list, not recursion, since a dead chain can be as long as the graph.
static void bury_if_unread(wick_graph *graph, wick_node *node, wick_node **buried) {
  if (node->step.op->lacks_schema) return;
  for (int i = 0; i < node->step.outs.count; i++) {
    const wick_ir_value *out = wick_node_out(graph, node, i);
    if (out->producer == node && out->uses > 0) return;
  }
  unlink_node(graph, node);
  node->previous = *buried;
  *buried = node;
}

static void drop_use(wick_graph *graph, wick_ir_value *value, wick_node **buried) {
  if (--value->uses > 0) return;
  if (value->producer && buried) bury_if_unread(graph, value->producer, buried);
  for (int i = 0; value->operand.kind == WICK_LIST && i < value->operand.items.count; i++)
    drop_use(graph, wick_graph_value(graph, value->operand.items.at[i]), buried);
}

static void note_name(wick_graph *graph, wick_step *step, const char *name) {
  bool is_known = name == step->name || step->fused_count == MOST_FUSED_NAMES;
  for (int i = 0; i < step->fused_count; i++) is_known |= step->fused[i] == name;
  if (is_known) return;
  if (!step->fused) step->fused = wick_graph_new(graph, MOST_FUSED_NAMES, sizeof(const char *));
  if (step->fused) step->fused[step->fused_count++] = name;
}

// Records, for the profile, that `heir` now does a node's work.
static void bequeath(wick_graph *graph, const wick_node *node, wick_node *heir) {
  if (!heir || node->step.op->view) return;
  note_name(graph, &heir->step, node->step.name);
  for (int i = 0; i < node->step.fused_count; i++)
    note_name(graph, &heir->step, node->step.fused[i]);
}

static void release_buried(wick_graph *graph, wick_node *buried, wick_node *heir) {
  while (buried) {
    wick_node *node = buried;
    buried = node->previous;
    bequeath(graph, node, heir);
    for (int i = 0; i < node->step.args.count; i++)
      drop_use(graph, wick_node_arg(graph, node, i), &buried);
    node->step.op = NULL;
  }
}

bool wick_graph_prune(wick_graph *graph, wick_node *node) {
  wick_node *buried = NULL;
  if (node->step.op) bury_if_unread(graph, node, &buried);
  release_buried(graph, buried, NULL);
  return !node->step.op;
}

void wick_graph_withdraw(wick_graph *graph, wick_node *node) {
  unlink_node(graph, node);
  for (int i = 0; i < node->step.args.count; i++)
    drop_use(graph, wick_node_arg(graph, node, i), NULL);
  node->step.op = NULL;
}

void wick_graph_set_arg(wick_graph *graph, wick_node *node, int index, wick_ir_value *value) {
  if (!value) return;
  wick_ir_value *old = wick_node_arg(graph, node, index);
  wick_graph_retain(graph, value);
  node->step.args.at[index] = value->id;
  wick_node *buried = NULL;
  drop_use(graph, old, &buried);
  release_buried(graph, buried, NULL);
}

// The old id leads to the new value until the sweep reaches each reader and rewrites it there.
void wick_graph_replace(wick_graph *graph, wick_ir_value *old, wick_ir_value *value) {
  if (!value || value == old) return;
  value->uses += old->uses;
  old->uses = 0;
  graph->operands[old->id] = &value->operand;
  value->origin = old->origin;
  if (!value->symbols) value->symbols = old->symbols;
  wick_node *heir = value->producer, *buried = NULL;
  for (int i = 0; i < MOST_VIEWS_TO_HEIR && heir && heir->step.op->view; i++) {
    wick_ir_value *source = wick_node_arg(graph, heir, 0);
    source->origin = 0;  // the pass may have changed what it holds
    heir = source->producer;
  }
  if (old->producer && old->producer->step.op) bury_if_unread(graph, old->producer, &buried);
  release_buried(graph, buried, heir);
}

static void append_ids(wick_graph *graph, wick_ids *ids, wick_ids more) {
  wick_ids joined = new_ids(graph, (size_t)ids->count + (size_t)more.count);
  if (!joined.at) return;
  for (int i = 0; i < joined.count; i++)
    joined.at[i] = i < ids->count ? ids->at[i] : more.at[i - ids->count];
  *ids = joined;
}

wick_ir_value *wick_graph_add_output(wick_graph *graph, wick_node *node) {
  const wick_ir_value *first = wick_node_out(graph, node, 0);
  wick_ir_value *out = wick_graph_tensor(graph, wick_ir_tensor(first));
  if (!out) return NULL;
  *out = (wick_ir_value){
      .operand = out->operand, .id = out->id, .producer = node, .is_dynamic = first->is_dynamic};
  append_ids(graph, &node->step.outs, (wick_ids){&out->id, 1});
  wick_call call = wick_node_call(graph, node);
  return wick_graph_note(graph, wick_call_shape(&call)) ? out : NULL;
}

void wick_graph_absorb(wick_graph *graph, wick_node *earlier, wick_node *node, const wick_op *op) {
  append_ids(graph, &earlier->step.args, node->step.args);
  append_ids(graph, &earlier->step.outs, node->step.outs);
  earlier->step.op = op;
  bequeath(graph, node, earlier);
  for (int i = 0; i < node->step.outs.count; i++) wick_node_out(graph, node, i)->producer = earlier;
  unlink_node(graph, node);
}

static void follow_replacements(const wick_graph *graph, wick_ids ids) {
  for (int i = 0; i < ids.count; i++) {
    wick_ir_value *value = wick_graph_value(graph, ids.at[i]);
    ids.at[i] = value->id;
    if (value->operand.kind != WICK_LIST) continue;
    wick_ids items = value->operand.items;
    follow_replacements(graph, items);
    value->is_constant = true;
    for (int item = 0; item < items.count; item++)
      value->is_constant &= wick_graph_value(graph, items.at[item])->is_constant;
  }
}

wick_status wick_graph_sweep(wick_graph *graph, wick_visit *visit, bool prunes) {
  graph->table = (wick_table){0};
  for (wick_node *node = graph->first, *next = NULL; node && graph->status == WICK_OK;
       node = next) {
    next = node->next;
    follow_replacements(graph, node->step.args);
    if (prunes && wick_graph_prune(graph, node)) continue;
    graph->cursor = node;
    graph->name = node->step.name;
    graph->instruction = node->step.instruction;
    wick_ir_value *value = visit ? visit(graph, node) : NULL;
    if (value) wick_graph_replace(graph, wick_node_out(graph, node, 0), value);
  }
  graph->cursor = NULL;
  follow_replacements(graph, graph->outputs);
  return graph->status;
}

wick_table *wick_sweep_table(wick_graph *graph) {
  wick_table *table = &graph->table;
  bool exists = table->entries || wick_table_init(table, graph->arena, (size_t)graph->node_count);
  return wick_graph_note_memory(graph, exists ? table : NULL);
}
