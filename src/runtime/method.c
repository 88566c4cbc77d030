#include "runtime/method.h"

#include <string.h>

#include "backends/backend.h"
#include "import/check.h"
#include "import/executorch/values.h"
#include "runtime/values.h"

static wick_status out_of_memory(const wick_compiler *self) {
  return wick_memory_failure(self->arena->memory, self->error);
}

static wick_port port_of(const wick_pte_tensor *declared) {
  wick_port port = {.is_dynamic = declared->is_dynamic};
  memcpy(port.order, declared->order, sizeof port.order);
  return port;
}

static const uint8_t *find_dynamic(const wick_pte_method *method, wick_pte_indices ports,
                                   wick_arena *arena) {
  uint8_t *marks = WICK_NEW(arena, uint8_t, ports.count);
  for (size_t i = 0; marks && i < ports.count; i++) {
    const wick_pte_value *value = &method->values[ports.at[i]];
    marks[i] = value->kind == WICK_PTE_TENSOR && value->tensor->is_dynamic;
  }
  return marks;
}

static wick_status describe_plans(const wick_compiler *self, const wick_pte_method *method,
                                  wick_method *info) {
  size_t inputs = method->inputs.count, count = inputs + method->outputs.count;
  wick_port_plan *plans = WICK_NEW(self->arena, wick_port_plan, count);
  wick_arena scratch = wick_temporary_arena(self->arena->memory);
  int32_t *input_numbers = WICK_NEW(&scratch, int32_t, method->value_count);  // from 1
  bool has_room = plans && input_numbers;
  for (size_t i = 0; has_room && i < count; i++) {
    int32_t id = i < inputs ? method->inputs.at[i] : method->outputs.at[i - inputs];
    const wick_pte_value *value = &method->values[id];
    const wick_pte_tensor *t = value->kind == WICK_PTE_TENSOR ? value->tensor : NULL;
    plans[i] = (wick_port_plan){t && (t->is_planned || t->tensor.data || t->external_name),
                                i < inputs ? -1 : input_numbers[id] - 1};
    if (i < inputs) input_numbers[id] = (int32_t)i + 1;
  }
  wick_arena_free(&scratch);
  if (!has_room) return out_of_memory(self);
  info->input_plans = plans;
  info->output_plans = plans + inputs;
  return WICK_OK;
}

static wick_status describe_ports(const wick_compiler *self, const wick_pte_method *method,
                                  wick_compiled_method *compiled) {
  const char **backends = WICK_NEW(self->arena, const char *, method->delegate_count);
  compiled->info =
      (wick_method){.name = method->name,
                    .input_count = method->inputs.count,
                    .inputs = wick_values_describe(method, method->inputs, self->arena),
                    .output_count = method->outputs.count,
                    .outputs = wick_values_describe(method, method->outputs, self->arena),
                    .dynamic_inputs = find_dynamic(method, method->inputs, self->arena),
                    .dynamic_outputs = find_dynamic(method, method->outputs, self->arena),
                    .backend_count = method->delegate_count,
                    .backends = backends};
  compiled->outputs = WICK_NEW(self->arena, wick_port, method->outputs.count);
  compiled->instruction_count = method->instruction_count;
  const wick_method *info = &compiled->info;
  if (!backends || !info->inputs || !info->outputs || !info->dynamic_inputs ||
      !info->dynamic_outputs || !compiled->outputs)
    return out_of_memory(self);
  for (size_t i = 0; i < method->delegate_count; i++) backends[i] = method->delegates[i].backend;
  for (size_t i = 0; i < method->outputs.count; i++) {
    const wick_pte_value *value = &method->values[method->outputs.at[i]];
    if (value->kind == WICK_PTE_TENSOR) compiled->outputs[i] = port_of(value->tensor);
  }
  return describe_plans(self, method, &compiled->info);
}

// Methods share what has the same place, dtype and size in the memory kept for that.
static wick_status place_state(wick_compiler *self, const wick_pte_tensor *declared,
                               wick_variable *variable) {
  int64_t bytes = wick_tensor_bytes(variable->first.tensor);
  uint64_t key = wick_mix(declared->offset) + (uint64_t)(bytes << 8 | declared->tensor.dtype);
  int32_t found = wick_is_shared(declared) ? wick_table_get(&self->shared_state, key) : -1;
  variable->state_offset = found < 0 ? self->state_bytes : (int64_t)found * WICK_ALIGNMENT;
  self->state_bytes =
      wick_max(self->state_bytes, variable->state_offset + wick_round_up(bytes, WICK_ALIGNMENT));
  WICK_CHECK(self->error, self->state_bytes / WICK_ALIGNMENT <= INT32_MAX, WICK_UNSUPPORTED,
             "the model's mutable buffers exceed the limit of 128 GiB");
  if (wick_is_shared(declared))
    wick_table_set(&self->shared_state, key, (int32_t)(variable->state_offset / WICK_ALIGNMENT));
  return WICK_OK;
}

static wick_status describe_variable(wick_compiler *self, const wick_flow *flow, int32_t index,
                                     wick_variable *variable) {
  const wick_pte_tensor *declared = wick_flow_tensor(flow, index);
  if (!declared) {
    *variable = (wick_variable){.first = wick_import_scalar(&flow->method->values[index]),
                                .port.is_dynamic = flow->values[index].variable >= 0};
    return WICK_OK;
  }
  wick_pte_tensor held = wick_variable_tensor(flow, index);
  *variable = (wick_variable){
      .first = {.kind = WICK_TENSOR, .tensor = WICK_NEW(self->arena, wick_tensor, 1)},
      .port = port_of(&held)};
  if (!variable->first.tensor) return out_of_memory(self);
  *variable->first.tensor = held.tensor;
  variable->is_state = flow->values[index].is_state;
  if (!variable->is_state) return WICK_OK;
  variable->name = declared->name;
  WICK_TRY(wick_import_initial(&self->import, declared, &variable->initial, self->error));
  wick_holds_change(&self->weights.holds, variable->initial, wick_tensor_bytes(&held.tensor),
                    WICK_HOLD);
  return WICK_OK;
}

static bool keep_ids(wick_arena *arena, wick_ids *ids) {
  wick_id *kept = WICK_NEW(arena, wick_id, (size_t)ids->count);
  for (int32_t i = 0; kept && i < ids->count; i++) kept[i] = ids->at[i];
  ids->at = kept;
  return kept != NULL;
}

// State that no run writes, which a training method gives as an output where it lies.
static bool is_weight(const wick_flow *flow, int32_t variable) {
  int32_t value = flow->variable_values[variable];
  return flow->values[value].is_state && flow->values[value].first_write < 0 &&
         !wick_is_shared(wick_flow_tensor(flow, value));
}

// `updates` has an entry for each variable, and is all zeros before and after.
static void assign_roles(const wick_compiled_method *compiled, const wick_flow *flow,
                         wick_compiled_block *block, int32_t *updates) {
  const wick_links *links = &block->links;
  for (int32_t i = 0; i < links->writes.count; i++) updates[links->writes.at[i]] = i + 1;
  for (int32_t i = 0; i < links->reads.count; i++) {
    int32_t variable = links->reads.at[i];
    bool is_appended = links->exit == WICK_EXIT_APPEND && links->target == variable;
    block->program.roles[i] = (wick_input_role){
        .is_borrowed = compiled->holds_inputs || (size_t)variable >= flow->method->inputs.count,
        .expires = updates[variable] || is_appended ||
                   (links->exit == WICK_EXIT_RETURN && !is_weight(flow, variable)),
        .is_state = updates[variable] && compiled->variables[variable].is_state,
        .update = updates[variable] - 1};
  }
  for (int32_t i = 0; i < links->writes.count; i++) updates[links->writes.at[i]] = 0;
}

static void mark_private_state(const wick_flow *flow, const wick_variable *variables,
                               const wick_links *links, wick_graph *graph) {
  wick_table updates;  // from a variable to its output
  int32_t *marks = wick_graph_new(graph, (size_t)links->reads.count, sizeof *marks);
  if (!marks ||
      !wick_graph_note_memory(
          graph,
          wick_table_init(&updates, graph->arena, (size_t)links->writes.count) ? marks : NULL))
    return;
  for (int32_t i = 0; i < links->writes.count; i++)
    wick_table_set(&updates, (uint64_t)links->writes.at[i], i);
  for (int32_t i = 0; i < links->reads.count; i++) {
    int32_t index = links->reads.at[i], value = flow->variable_values[index];
    bool is_private = variables[index].is_state && !variables[index].initial &&
                      flow->values[value].block_count == 1 &&
                      !wick_is_shared(wick_flow_tensor(flow, value));
    marks[i] = is_private ? wick_table_get(&updates, (uint64_t)index) : -1;
  }
  graph->private_updates = marks;
}

static wick_status compile_block(wick_compiler *self, wick_importer *importer, wick_graph *graph,
                                 wick_compiled_method *compiled, wick_compiled_block *block) {
  const wick_ids *reads = &block->links.reads;
  bool is_last = block == &compiled->blocks[compiled->block_count - 1];
  WICK_TRY(wick_import_block(importer, graph, &block->links));
  if (self->cpu.prefers_halves)
    mark_private_state(importer->flow, compiled->variables, &block->links, graph);
  WICK_TRY(self->optimizes ? wick_backend_compile(self->backend, graph, self->hook)
                           : wick_place_layouts(graph));
  for (int32_t i = 0; graph->private_updates && i < reads->count; i++) {
    if (graph->private_updates[i] < 0) continue;
    compiled->variables[reads->at[i]].first.tensor->dtype =
        graph->operands[graph->inputs.at[i]]->tensor->dtype;
  }
  if (!keep_ids(self->arena, &block->links.reads) || !keep_ids(self->arena, &block->links.writes))
    return out_of_memory(self);
  WICK_TRY(wick_program_build(graph, &self->weights, &block->program));
  if (is_last)
    wick_holds_change_method(&self->weights.holds, &self->import, importer->flow->method, false,
                             WICK_DROP);
  return wick_store_pack_weights(&self->weights, graph, block->program.steps,
                                 block->program.operands);
}

// The file gives any computed scalar as an integer.
static void correct_output_kinds(wick_compiled_method *compiled) {
  const wick_compiled_block *last = &compiled->blocks[compiled->block_count - 1];
  const wick_id *ids = last->program.outputs.at + last->links.writes.count;
  wick_value *outputs = (wick_value *)compiled->info.outputs;
  for (size_t i = 0; i < compiled->info.output_count; i++)
    outputs[i].kind = wick_value_of(&last->program.operands[ids[i]]).kind;
}

static wick_status describe_state(wick_compiler *self, const wick_flow *flow,
                                  wick_compiled_method *compiled) {
  size_t named = 0;
  for (int32_t i = 0; i < flow->variable_count; i++) {
    wick_variable *variable = &compiled->variables[i];
    if (!variable->is_state) continue;
    WICK_TRY(place_state(self, wick_flow_tensor(flow, flow->variable_values[i]), variable));
    compiled->has_state = true;
    named += variable->name != NULL;
  }
  const char **names = WICK_NEW(self->arena, const char *, named);
  if (!names) return out_of_memory(self);
  for (int32_t i = 0; i < flow->variable_count; i++) {
    const char *name = compiled->variables[i].name;
    if (name) names[compiled->info.state_count++] = name;
  }
  compiled->info.state_names = names;
  return WICK_OK;
}

static wick_status compile_blocks(wick_compiler *self, const wick_pte_method *method,
                                  wick_arena *scratch, wick_compiled_method *compiled) {
  wick_flow flow;
  wick_importer importer;
  WICK_TRY(wick_import_check(&self->import, method, NULL, scratch, self->error));
  WICK_TRY(wick_flow_find(&self->import, method, scratch, &flow, self->error));
  int32_t *updates = WICK_NEW(scratch, int32_t, (size_t)flow.variable_count);
  compiled->variables = WICK_NEW(self->arena, wick_variable, (size_t)flow.variable_count);
  compiled->blocks = WICK_NEW(self->arena, wick_compiled_block, (size_t)flow.block_count);
  if (!updates || !compiled->variables || !compiled->blocks ||
      !wick_importer_init(&importer, &flow, scratch))
    return out_of_memory(self);
  compiled->variable_count = flow.variable_count;
  compiled->block_count = flow.block_count;
  compiled->holds_inputs = flow.block_count > 1 || flow.reads_elements;
  for (int32_t i = 0; i < flow.variable_count; i++)
    WICK_TRY(describe_variable(self, &flow, flow.variable_values[i], &compiled->variables[i]));
  for (int32_t i = 0, steps = 0; i < flow.block_count; i++) {
    wick_arena arena = wick_temporary_arena(scratch->memory);
    wick_graph graph = {
        .arena = &arena, .cpu = &self->cpu, .error = self->error, .instruction = -1};
    if (self->hook) self->hook->method = method->name, self->hook->block = i;
    wick_status status = compile_block(self, &importer, &graph, compiled, &compiled->blocks[i]);
    wick_arena_free(&arena);
    WICK_TRY(status);
    assign_roles(compiled, &flow, &compiled->blocks[i], updates);
    compiled->blocks[i].program.earlier_steps = steps;
    steps += compiled->blocks[i].program.step_count;
  }
  correct_output_kinds(compiled);
  return describe_state(self, &flow, compiled);
}

static wick_status keep_refusal(wick_compiler *self, wick_compiled_method *compiled) {
  wick_error *refusal = WICK_NEW(self->arena, wick_error, 1);
  if (!refusal) return out_of_memory(self);
  *refusal = *self->error;
  *compiled = (wick_compiled_method){.info = compiled->info,
                                     .instruction_count = compiled->instruction_count};
  compiled->info.refusal = refusal;
  return WICK_OK;
}

wick_status wick_method_compile(wick_compiler *compiler, const wick_pte_method *method,
                                wick_compiled_method *compiled) {
  WICK_TRY(describe_ports(compiler, method, compiled));
  wick_arena scratch = wick_temporary_arena(compiler->arena->memory);
  wick_status status = compile_blocks(compiler, method, &scratch, compiled);
  wick_arena_free(&scratch);
  bool is_refused = status == WICK_UNSUPPORTED || status == WICK_BAD_ARGUMENT;
  return is_refused ? keep_refusal(compiler, compiled) : status;
}
