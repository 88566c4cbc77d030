#include "import/executorch/values.h"

#include "ir/build.h"
#include "ops/ops.h"

static void append_id(wick_graph *graph, wick_ids *ids, wick_id id) {
  wick_id *grown = wick_arena_grow(graph->arena, ids->at, (size_t)ids->count, sizeof id);
  if (!wick_graph_note_memory(graph, grown)) return;
  ids->at = grown;
  ids->at[ids->count++] = id;
}

// A static view of an external tensor has its name, and a shape of its own.
static const wick_named_entry *find_external(const wick_import *import, wick_graph *graph,
                                             const wick_pte_tensor *declared) {
  const wick_named_entry *entry = wick_import_named(import, graph, declared->external_name);
  if (!entry) return NULL;
  const wick_tensor *wanted = &declared->tensor, *stored = entry->layout ? entry->layout : wanted;
  bool fits = wick_same_shape(stored, wanted) ? wick_same_layout(stored, wanted)
                                              : wick_numel(stored) == wick_numel(wanted);
  if (fits && stored->dtype == wanted->dtype) return entry;
  wick_graph_note(graph, WICK_FAIL(wick_graph_error(graph), WICK_BAD_ARGUMENT,
                                   "the weight \"%.200s\" is %s %s in the data, but the model "
                                   "needs %s %s in its own dim order",
                                   declared->external_name, wick_dtype_name(stored->dtype),
                                   wick_shape(stored).text, wick_dtype_name(wanted->dtype),
                                   wick_shape(wanted).text));
  return NULL;
}

wick_status wick_import_initial(const wick_import *import, const wick_pte_tensor *declared,
                                const void **data, wick_error *error) {
  *data = declared->tensor.data;
  if (!declared->external_name) return WICK_OK;
  wick_graph outcome = {.error = error};
  const wick_named_entry *entry = find_external(import, &outcome, declared);
  if (!entry) return outcome.status;
  if (entry->bytes.size < (uint64_t)wick_tensor_bytes(&declared->tensor))
    return WICK_FAIL_DAMAGED(error, "\"%.200s\" is not all there", declared->external_name);
  *data = entry->bytes.data;
  return WICK_OK;
}

static wick_ir_value *read_constant(wick_importer *self, const wick_pte_tensor *declared) {
  wick_graph *graph = self->graph;
  const wick_tensor *tensor = &declared->tensor;
  if (wick_numel(tensor) == 0) return wick_graph_tensor(graph, tensor);
  if (tensor->data) return wick_import_constant(graph, tensor, wick_pte_stored(declared).bytes);
  if (!declared->external_name) {
    wick_graph_note(graph, WICK_FAIL_DAMAGED(wick_graph_error(graph),
                                             "it reads a tensor that nothing has written"));
    return NULL;
  }
  const wick_named_entry *entry = find_external(self->flow->import, graph, declared);
  if (!entry) return NULL;
  return wick_graph_reshape(
      graph, wick_import_constant(graph, entry->layout ? entry->layout : tensor, entry->bytes),
      tensor);
}

static wick_ir_value *read_scalar(wick_graph *graph, const wick_pte_value *value) {
  return wick_graph_literal(graph, wick_import_scalar(value));
}

wick_pte_tensor wick_variable_tensor(const wick_flow *flow, int32_t index) {
  wick_pte_tensor variable = *wick_flow_tensor(flow, index);
  variable.tensor.data = NULL;
  variable.is_dynamic &= !flow->values[index].is_state;
  if (!flow->values[index].is_appended) return variable;
  variable.is_dynamic = true;  // and row-major, so that its rows stay where they are as it grows
  for (int d = 0; d < variable.tensor.rank; d++) variable.order[d] = d;
  wick_tensor_lay_out(&variable.tensor, NULL);
  return variable;
}

static wick_ir_value *read_variable(wick_importer *self, int32_t index) {
  wick_graph *graph = self->graph;
  bool is_tensor = wick_flow_tensor(self->flow, index);
  wick_pte_tensor variable =
      is_tensor ? wick_variable_tensor(self->flow, index) : (wick_pte_tensor){0};
  wick_ir_value *ir_value = is_tensor ? wick_graph_tensor(graph, &variable.tensor)
                                      : read_scalar(graph, &self->flow->method->values[index]);
  if (!ir_value) return NULL;
  ir_value->is_constant = false;
  ir_value->is_dynamic = !is_tensor || variable.is_dynamic;
  ir_value->is_unknown = !is_tensor;
  append_id(graph, &graph->inputs, ir_value->id);
  append_id(graph, &self->links->reads, self->flow->values[index].variable);
  return ir_value;
}

// Made anew for each reader, since its items may be written in between.
static wick_ir_value *read_list(wick_importer *self, const wick_pte_value *list) {
  bool is_literal = wick_pte_has_literals(list);
  size_t count = wick_pte_list_length(list);
  wick_ir_value **items = wick_graph_new(self->graph, count, sizeof(wick_ir_value *));
  for (size_t i = 0; items && i < count; i++) {
    items[i] = is_literal ? read_scalar(self->graph, &list->literals.at[i])
                          : wick_import_read(self, list->items.at[i]);
  }
  return wick_graph_list(self->graph, items, count);
}

static wick_ir_value *read_pieces(wick_importer *self, int32_t index) {
  wick_graph *graph = self->graph;
  const wick_flow_value *value = &self->flow->values[index];
  size_t count = (size_t)value->piece_count;
  wick_ir_value **parts = wick_graph_new(graph, count, sizeof(wick_ir_value *));
  wick_ir_value *axis = wick_graph_int(graph, 0);
  for (size_t i = 0; parts && i < count; i++) {
    const wick_flow_piece *piece = &value->pieces[i];
    wick_ir_value *flat =
        WICK_ADD(graph, &wick_op_view, wick_import_read(self, piece->value), WICK_INTS(graph, -1));
    parts[i] = WICK_ADD(graph, &wick_op_narrow, flat, axis, wick_graph_int(graph, piece->first),
                        wick_graph_int(graph, piece->count));
  }
  if (!parts || graph->status != WICK_OK) return NULL;
  wick_ir_value *whole = parts[0];
  if (count > 1) {
    wick_dtype dtype = wick_ir_tensor(whole)->dtype;
    wick_ir_value *args[] = {wick_graph_list(graph, parts, count), axis};
    if (!wick_graph_call(graph, &wick_op_cat, args, 2, &dtype, 1, &whole)) return NULL;
  }
  return wick_graph_reshape(graph, whole, &wick_flow_tensor(self->flow, index)->tensor);
}

static wick_binding *binding_of(const wick_importer *self, int32_t base) {
  wick_binding *binding = &self->bindings[base];
  if (binding->block != self->block) *binding = (wick_binding){.block = self->block};
  return binding;
}

// Two names for one tensor may be declared with different bounds, and need no reshape.
static wick_ir_value *rename_tensor(wick_importer *self, wick_ir_value *ir_value, int32_t from,
                                    int32_t to) {
  const wick_pte_tensor *source = wick_flow_tensor(self->flow, from);
  const wick_pte_tensor *target = wick_flow_tensor(self->flow, to);
  if (from == to || (target->is_dynamic && source->tensor.rank == target->tensor.rank))
    return ir_value;
  return wick_graph_reshape(self->graph, ir_value, &target->tensor);
}

wick_ir_value *wick_import_read(wick_importer *self, int32_t index) {
  if (index < 0) return wick_graph_none(self->graph);
  const wick_pte_value *value = &self->flow->method->values[index];
  if (self->graph->status != WICK_OK) return NULL;
  if (value->kind >= WICK_PTE_INT_LIST) return read_list(self, value);
  int32_t base = self->flow->values[index].base;
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, base);
  wick_binding *binding = binding_of(self, base);
  if (!binding->ir_value && self->flow->values[base].piece_count > 0) {
    binding->ir_value = read_pieces(self, base);
  } else if (!binding->ir_value) {
    binding->ir_value = self->flow->values[base].variable >= 0 ? read_variable(self, base)
                        : declared                             ? read_constant(self, declared)
                                                               : read_scalar(self->graph, value);
  }
  return rename_tensor(self, binding->ir_value, base, index);
}

wick_status wick_import_write(wick_importer *self, int32_t index, wick_ir_value *ir_value) {
  wick_graph *graph = self->graph;
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, index);
  WICK_TRY(graph->status);
  if (declared) {
    const wick_tensor *given = wick_ir_tensor(ir_value), *wanted = &declared->tensor;
    bool fits = declared->is_dynamic ? given->rank == wanted->rank : wick_same_shape(given, wanted);
    WICK_CHECK(graph->error, fits && given->dtype == wanted->dtype, WICK_BAD_FILE,
               "instruction %d (%s) gives %s %s, but the file expects %s %s",
               (int)graph->instruction, graph->name, wick_dtype_name(given->dtype),
               wick_shape(given).text, wick_dtype_name(wanted->dtype), wick_shape(wanted).text);
  }
  ir_value->origin = ++graph->origin_count;
  int32_t base = self->flow->values[index].base, variable = self->flow->values[base].variable;
  wick_binding *binding = binding_of(self, base);
  if (variable >= 0 && !binding->is_written) append_id(graph, &self->links->writes, variable);
  binding->ir_value = rename_tensor(self, ir_value, index, base);
  binding->is_written = true;
  return graph->status;
}

void wick_import_add_output(wick_graph *graph, wick_ir_value *ir_value) {
  if (!ir_value) return;
  wick_graph_retain(graph, ir_value);
  append_id(graph, &graph->outputs, ir_value->id);
}

void wick_import_commit(wick_importer *self, bool is_last) {
  wick_ids *writes = &self->links->writes;
  int32_t kept = 0;
  for (int32_t i = 0; i < writes->count; i++) {
    int32_t index = self->flow->variable_values[writes->at[i]];
    if (is_last && !self->flow->values[index].is_state) continue;
    writes->at[kept++] = writes->at[i];
    wick_import_add_output(self->graph, self->bindings[index].ir_value);
  }
  writes->count = kept;
}
