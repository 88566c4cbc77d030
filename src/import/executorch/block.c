#include "import/executorch/block.h"

#include "import/blob.h"
#include "import/executorch/call.h"
#include "import/executorch/schemaless.h"
#include "import/executorch/split.h"
#include "ir/build.h"
#include "ops/ops.h"

// Tells the graph what the file declares of a call's outputs, once they are known to be of the kind
// that is written.
static wick_status declare_outputs(wick_importer *self, const int32_t *slots, size_t count,
                                   bool are_scalars) {
  wick_graph *graph = self->graph;
  wick_bound *bounds = wick_graph_new(graph, count, sizeof *bounds);
  for (size_t i = 0; bounds && i < count; i++) {
    const wick_pte_tensor *declared = wick_flow_tensor(self->flow, slots[i]);
    if (declared) bounds[i] = (wick_bound){&declared->tensor, declared->is_dynamic};
    if (are_scalars ? !wick_pte_is_number(&self->flow->method->values[slots[i]]) : !declared)
      return WICK_FAIL_DAMAGED(graph->error, "an output of instruction %d (%s) is not a %s",
                               (int)graph->instruction, graph->name,
                               are_scalars ? "scalar" : "tensor");
  }
  graph->bounds = bounds;
  return graph->status;
}

static wick_status write_outputs(wick_importer *self, const int32_t *slots,
                                 wick_ir_value *const *ir_values, size_t count) {
  self->graph->bounds = NULL;
  WICK_TRY(self->graph->status);
  for (size_t i = 0; i < count; i++) WICK_TRY(wick_import_write(self, slots[i], ir_values[i]));
  return WICK_OK;
}

static wick_status import_split(wick_importer *self, const wick_flow_op *op,
                                wick_ir_value *const *args, const wick_pte_value *list) {
  wick_graph *graph = self->graph;
  if (list->kind != WICK_PTE_TENSOR_LIST)
    return WICK_FAIL_DAMAGED(graph->error,
                             "the output of instruction %d (%s) is not a list of tensors",
                             (int)graph->instruction, graph->name);
  WICK_TRY(declare_outputs(self, list->items.at, list->items.count, false));
  size_t count = wick_split_count(graph, op->op, args, op->arg_count);
  WICK_TRY(graph->status);
  WICK_CHECK(graph->error, count == list->items.count, WICK_BAD_FILE,
             "instruction %d (%s) gives %zu tensors, but the file expects %zu",
             (int)graph->instruction, graph->name, count, list->items.count);
  wick_ir_value **pieces = wick_import_split(graph, op->op, args, op->arg_count, count);
  return write_outputs(self, list->items.at, pieces, list->items.count);
}

// Whether a copy_ takes its target's shape from the file or from its source, not from the target.
static bool replaces_target(const wick_importer *self, int32_t target) {
  const wick_flow_value *base = &self->flow->values[self->flow->values[target].base];
  return !wick_flow_tensor(self->flow, target)->is_dynamic ||
         (base->first_write == self->graph->instruction && !base->is_input && !base->is_state);
}

// No elements move here: the target becomes a name for the source.
static wick_status import_replacement(wick_importer *self, int32_t target, int32_t source) {
  wick_graph *graph = self->graph;
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, target);
  const wick_tensor *like = &declared->tensor;
  if (!wick_flow_tensor(self->flow, source))
    return WICK_FAIL_DAMAGED(graph->error, "instruction %d (%s) copies no tensor",
                             (int)graph->instruction, graph->name);
  wick_ir_value *ir_value = wick_graph_cast(graph, wick_import_read(self, source), like->dtype);
  if (ir_value && !declared->is_dynamic && !wick_same_shape(wick_ir_tensor(ir_value), like)) {
    ir_value = WICK_ADD(graph, &wick_op_expand, ir_value,
                        wick_graph_ints(graph, like->sizes, (size_t)like->rank),
                        wick_graph_int(graph, false));
  }
  return wick_import_write(self, target, ir_value);
}

// The exporter copies a buffer to itself after a call that has changed it in place.
static bool is_same_tensor(const wick_flow *flow, int32_t a, int32_t b) {
  return flow->values[a].base == flow->values[b].base &&
         flow->values[flow->values[a].base].is_state &&
         wick_same_shape(&wick_flow_tensor(flow, a)->tensor, &wick_flow_tensor(flow, b)->tensor);
}

// The values that the op's outputs go to. Returns their count.
static size_t list_written(const wick_flow_op *op, const int32_t *slots, int32_t *written) {
  size_t count = 0;
  for (; count < op->result_count; count++) written[count] = slots[op->arg_count + count];
  for (size_t i = 0; i < op->arg_count && i < 32; i++) {
    if (op->writes_args >> i & 1) written[count++] = slots[i];
  }
  return count;
}

static wick_status import_call(wick_importer *self, const wick_flow_op *op, const int32_t *slots) {
  wick_graph *graph = self->graph;
  int32_t out_slots[WICK_MAX_ARGS] = {0};
  size_t out_count = list_written(op, slots, out_slots);
  if (op->is_in_place && op->op == &wick_op_copy && is_same_tensor(self->flow, slots[0], slots[1]))
    return WICK_OK;
  if (op->is_in_place && op->op == &wick_op_copy && replaces_target(self, slots[0]))
    return import_replacement(self, slots[0], slots[1]);
  wick_ir_value *args[WICK_MAX_ARGS] = {NULL}, *outs[WICK_MAX_ARGS];
  wick_dtype dtypes[WICK_MAX_ARGS];
  for (size_t i = 0; i < op->arg_count; i++)
    args[i] = wick_import_read(self, wick_flow_reads(op, i) ? slots[i] : -1);
  const wick_pte_tensor *first =
      op->arg_count && wick_flow_reads(op, 0) ? wick_flow_tensor(self->flow, slots[0]) : NULL;
  if (wick_op_builtin(op->op) == &wick_op_cortex_m_pad && first)
    args[0] = wick_graph_layout(graph, args[0], first->order);
  if (wick_is_split(op->op))
    return import_split(self, op, args, &self->flow->method->values[out_slots[0]]);
  WICK_TRY(declare_outputs(self, out_slots, out_count, op->op->gives_scalar));
  for (size_t i = 0; i < out_count; i++)
    dtypes[i] = op->op->gives_scalar ? WICK_SCALAR_OUTPUT : graph->bounds[i].tensor->dtype;
  wick_import_call(graph, op->op, args, op->arg_count, first ? first->order : NULL, dtypes,
                   out_count, outs);
  return write_outputs(self, out_slots, outs, out_count);
}

// The data flow is known by now, so a built-in operator can take a declined call only if it reads
// and writes just what the user's would have.
static wick_status import_kernel(wick_importer *self, const wick_pte_instruction *instruction) {
  const wick_flow_op *op = &self->flow->ops[instruction->target];
  self->graph->name = op->name;
  if (!op->op->lacks_schema) return import_call(self, op, instruction->args.at);
  wick_status status = wick_import_schemaless(self, instruction);
  if (status != WICK_DECLINED) return status;
  wick_site site;
  wick_site_read(self->flow, instruction, &site);
  wick_flow_op builtin = wick_flow_describe(wick_all_ops, op->name);
  WICK_CHECK(self->graph->error,
             builtin.op && !builtin.writes_args && !builtin.op->shape_reads &&
                 builtin.arg_count == site.args.count &&
                 builtin.arg_count + builtin.out_count + 1 == instruction->args.count,
             WICK_UNSUPPORTED,
             "instruction %d (%s): the call was declined, and no operator of Wick's can take it",
             (int)self->graph->instruction, op->name);
  return import_call(self, &builtin, instruction->args.at);
}

static wick_status import_move(wick_importer *self, int32_t from, int32_t to) {
  const wick_pte_value *values = self->flow->method->values;
  self->graph->name = "move";
  if (!(wick_pte_is_number(&values[from]) && wick_pte_is_number(&values[to])) &&
      !(values[from].kind == WICK_PTE_TENSOR && values[to].kind == WICK_PTE_TENSOR)) {
    return WICK_FAIL_DAMAGED(self->graph->error,
                             "instruction %d moves a value to one of another kind",
                             (int)self->graph->instruction);
  }
  return wick_import_write(self, to, wick_import_read(self, from));
}

static wick_status import_jump(wick_importer *self, const wick_pte_instruction *instruction) {
  int32_t condition = instruction->args.at[0];
  const wick_pte_tensor *declared = wick_flow_tensor(self->flow, condition);
  if (declared ? declared->tensor.dtype != WICK_BOOL
               : !wick_pte_is_number(&self->flow->method->values[condition])) {
    return WICK_FAIL_DAMAGED(self->graph->error, "instruction %d jumps on what is no boolean",
                             (int)self->graph->instruction);
  }
  self->links->exit = WICK_EXIT_JUMP;
  self->links->target = self->flow->block_of[instruction->target];
  wick_import_commit(self, false);
  wick_import_add_output(self->graph, wick_import_read(self, condition));
  return self->graph->status;
}

static wick_status import_append(wick_importer *self, const int32_t *slots) {
  const wick_tensor *whole = &wick_flow_tensor(self->flow, slots[0])->tensor;
  const wick_pte_tensor *row = wick_flow_tensor(self->flow, slots[1]);
  if (!row || row->tensor.rank != whole->rank - 1 || row->tensor.dtype != whole->dtype ||
      self->flow->method->values[slots[2]].kind != WICK_PTE_INT) {
    return WICK_FAIL_DAMAGED(self->graph->error, "instruction %d appends what is no row",
                             (int)self->graph->instruction);
  }
  self->links->exit = WICK_EXIT_APPEND;
  self->links->target = self->flow->values[slots[0]].variable;
  wick_import_commit(self, false);
  wick_import_add_output(self->graph, wick_import_read(self, slots[1]));
  wick_import_add_output(self->graph, wick_import_read(self, slots[2]));
  return self->graph->status;
}

static wick_status import_instruction(wick_importer *self,
                                      const wick_pte_instruction *instruction) {
  const int32_t *slots = instruction->args.at;
  const wick_blob *blob = wick_called_blob(self->flow->method, instruction);
  switch (instruction->opcode) {
    case WICK_PTE_KERNEL:
      return self->flow->ops[instruction->target].op == &wick_op_append_row
                 ? import_append(self, slots)
                 : import_kernel(self, instruction);
    case WICK_PTE_DELEGATE:
      self->graph->name = blob->delegate->backend;
      return blob->delegate->import(self, blob, instruction->args);
    case WICK_PTE_MOVE: return import_move(self, slots[0], slots[1]);
    case WICK_PTE_JUMP_FALSE: return import_jump(self, instruction);
    default: return WICK_OK;
  }
}

// Each tensor leaves in the layout that the file declares.
static void import_return(wick_importer *self) {
  wick_pte_indices outputs = self->flow->method->outputs;
  self->links->exit = WICK_EXIT_RETURN;
  wick_import_commit(self, true);
  for (size_t i = 0; i < outputs.count; i++) {
    const wick_pte_tensor *declared = wick_flow_tensor(self->flow, outputs.at[i]);
    wick_ir_value *ir_value = wick_import_read(self, outputs.at[i]);
    wick_import_add_output(
        self->graph,
        declared ? wick_graph_layout(self->graph, ir_value, declared->order) : ir_value);
  }
}

bool wick_importer_init(wick_importer *self, const wick_flow *flow, wick_arena *arena) {
  *self = (wick_importer){.flow = flow,
                          .bindings = WICK_NEW(arena, wick_binding, flow->method->value_count),
                          .block = -1};
  return self->bindings != NULL;
}

wick_status wick_import_block(wick_importer *self, wick_graph *graph, wick_links *links) {
  const wick_flow *flow = self->flow;
  *links = (wick_links){.exit = WICK_EXIT_NEXT};
  self->graph = graph;
  self->links = links;
  self->block++;
  while (self->next_instruction < flow->method->instruction_count &&
         flow->block_of[self->next_instruction] == self->block) {
    links->instruction = graph->instruction = (int32_t)self->next_instruction++;
    WICK_TRY(import_instruction(self, &flow->method->instructions[graph->instruction]));
  }
  graph->name = NULL;
  graph->instruction = -1;
  if (self->block == flow->block_count - 1) {
    import_return(self);
  } else if (links->exit == WICK_EXIT_NEXT) {
    wick_import_commit(self, false);
  }
  return graph->status;
}
