#include "runtime/program.h"

#include <string.h>

#include "ops/core/call.h"

typedef struct builder {
  wick_graph *graph;
  wick_weight_store *store;
  wick_program *program;
  wick_id *new_ids;        // for each value, one more than its id in the program, or 0
  wick_ir_value **values;  // for each id in the program
  bool *is_read;           // for each id in the program: a run reads its elements
} builder;

static void *keep(builder *self, size_t count, size_t item_size) {
  return wick_graph_note_memory(self->graph,
                                wick_arena_array(self->store->arena, count, item_size));
}

static wick_id number_value(builder *self, wick_ir_value *value, bool is_read) {
  if (!self->new_ids[value->id]) {
    self->values[self->program->operand_count] = value;
    self->new_ids[value->id] = ++self->program->operand_count;
  }
  wick_id id = self->new_ids[value->id] - 1;
  self->is_read[id] |= is_read;
  return id;
}

// `unread` has a bit for each entry whose elements no run reads.
static wick_ids renumber(builder *self, wick_ids ids, uint32_t unread) {
  wick_ids copy = {keep(self, (size_t)ids.count, sizeof(wick_id)), ids.count};
  for (int i = 0; copy.at && i < ids.count; i++) {
    copy.at[i] =
        number_value(self, wick_graph_value(self->graph, ids.at[i]), !wick_arg_is_in(unread, i));
  }
  return copy;
}

static wick_status copy_steps(builder *self) {
  wick_graph *graph = self->graph;
  wick_program *program = self->program;
  program->steps = keep(self, (size_t)graph->node_count, sizeof(wick_step));
  program->inputs = renumber(self, graph->inputs, 0);
  WICK_TRY(graph->status);
  for (const wick_node *node = graph->first; node; node = node->next) {
    wick_step *step = &program->steps[program->step_count++];
    *step = node->step;
    step->fused = keep(self, (size_t)step->fused_count, sizeof(const char *));
    for (int i = 0; step->fused && i < step->fused_count; i++) step->fused[i] = node->step.fused[i];
    size_t size = step->op->attribute_size;
    void *attributes = size ? keep(self, 1, size) : NULL;
    if (attributes) step->attributes = memcpy(attributes, step->attributes, size);
    step->outs = renumber(self, step->outs, 0);
    if (node->deferred) step->op = node->deferred;
    program->defers |= step->is_deferred = node->deferred != NULL;
    program->reads_elements |= step->is_deferred && step->op->shape_reads;
  }
  program->value_count = program->operand_count;
  program->varies = keep(self, (size_t)program->value_count, sizeof(bool));
  program->origins = keep(self, (size_t)program->value_count, sizeof(int32_t));
  program->roles = keep(self, (size_t)program->inputs.count, sizeof(wick_input_role));
  for (int32_t i = 0; i < program->step_count; i++) {
    wick_step *step = &program->steps[i];
    step->args = renumber(self, step->args, step->op->packed_args | step->op->shape_only);
  }
  program->outputs = renumber(self, graph->outputs, 0);
  for (int32_t id = 0; id < program->operand_count; id++) {
    const wick_operand *operand = &self->values[id]->operand;
    for (int i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++)
      number_value(self, wick_graph_value(graph, operand->items.at[i]), true);
  }
  return graph->status;
}

static wick_status copy_tensor(builder *self, wick_id id) {
  const wick_ir_value *value = self->values[id];
  wick_tensor *tensor = self->program->operands[id].tensor = keep(self, 1, sizeof *tensor);
  if (!tensor) return self->graph->status;
  *tensor = *wick_ir_tensor(value);
  if (id < self->program->value_count || !self->is_read[id]) tensor->data = NULL;
  if (!tensor->data || !value->is_temporary) return WICK_OK;
  tensor->data = wick_graph_note_memory(self->graph, wick_store_constant(self->store, tensor));
  return self->graph->status;
}

static wick_status copy_operands(builder *self) {
  wick_program *program = self->program;
  program->operands = keep(self, (size_t)program->operand_count, sizeof(wick_operand));
  for (wick_id id = 0; self->graph->status == WICK_OK && id < program->operand_count; id++) {
    wick_operand *operand = &program->operands[id];
    *operand = self->values[id]->operand;
    program->is_dynamic |= self->values[id]->is_dynamic;
    if (id < program->value_count) {
      program->varies[id] = self->values[id]->is_dynamic;
      program->origins[id] = self->values[id]->origin;
    }
    if (operand->kind == WICK_LIST) operand->items = renumber(self, operand->items, 0);
    if (operand->kind == WICK_TENSOR) WICK_TRY(copy_tensor(self, id));
  }
  return self->graph->status;
}

static bool has_moving_scalar(const wick_program *program, const bool *moves, wick_id id) {
  const wick_operand *operand = &program->operands[id];
  for (int i = 0; operand->kind == WICK_LIST && i < operand->items.count; i++) {
    if (has_moving_scalar(program, moves, operand->items.at[i])) return true;
  }
  return id < program->value_count && operand->kind != WICK_TENSOR && moves[id];
}

static bool is_dependent(const wick_program *program, const bool *moves, const wick_step *step) {
  for (int i = 0; i < step->args.count; i++) {
    bool is_late = wick_arg_is_in(step->op->late_scalars, i);
    if (!is_late && has_moving_scalar(program, moves, step->args.at[i])) return true;
  }
  if (step->is_deferred && step->op->shape_reads) return true;
  return step->op->view && step->args.at[0] < program->value_count && moves[step->args.at[0]];
}

// A scalar moves if its value may change, and a view if its address may.
static wick_status find_dependents(builder *self) {
  wick_program *program = self->program;
  bool *moves = wick_graph_new(self->graph, (size_t)program->value_count, sizeof(bool));
  int32_t *found = wick_graph_new(self->graph, (size_t)program->step_count, sizeof(int32_t));
  WICK_TRY(self->graph->status);
  program->can_replan = true;
  for (int i = 0; i < program->inputs.count; i++) {
    wick_id id = program->inputs.at[i];
    moves[id] = program->reads_elements || program->operands[id].kind != WICK_TENSOR;
  }
  for (int32_t i = 0; i < program->step_count; i++) {
    const wick_step *step = &program->steps[i];
    if (!is_dependent(program, moves, step)) continue;
    found[program->dependent_count++] = i;
    moves[step->outs.at[0]] = step->op->gives_scalar || step->op->view;
    // A size that depends on elements is costly to find, and seldom stays.
    bool counts_elements = step->op->shape_reads && !step->op->gives_scalar;
    program->can_replan &= step->outs.count == 1 && !counts_elements && !step->op->is_users;
  }
  int32_t *kept = keep(self, (size_t)program->dependent_count, sizeof(int32_t));
  for (int32_t i = 0; kept && i < program->dependent_count; i++) kept[i] = found[i];
  program->dependents = kept;
  return self->graph->status;
}

static void hold_constants(const builder *self) {
  for (wick_id id = 0; id < self->program->operand_count; id++) {
    const wick_tensor *t = wick_operand_tensor(&self->program->operands[id]);
    if (t && t->data)
      wick_holds_change(&self->store->holds, t->data, wick_tensor_span(t), WICK_HOLD);
  }
  wick_store_hold_weights(self->store, self->graph);
}

wick_status wick_program_build(wick_graph *graph, wick_weight_store *store, wick_program *program) {
  size_t values = (size_t)graph->value_count;
  builder self = {graph,
                  store,
                  program,
                  wick_graph_new(graph, values, sizeof(wick_id)),
                  wick_graph_new(graph, values, sizeof(wick_ir_value *)),
                  wick_graph_new(graph, values, sizeof(bool))};
  *program = (wick_program){.reuses_memory = graph->folds_constants};
  WICK_TRY(graph->status);
  WICK_TRY(copy_steps(&self));
  WICK_TRY(copy_operands(&self));
  WICK_TRY(find_dependents(&self));
  hold_constants(&self);
  return WICK_OK;
}
