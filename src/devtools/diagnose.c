#include "devtools/diagnose.h"

#include <string.h>

#include "import/check.h"
#include "import/delegates.h"
#include "ops/ops.h"
#include "runtime/files.h"
#include "runtime/op_lists.h"
#include "runtime/parsed_model.h"

#define KEEP_VALUES "unless they were zeros, export with InitializedMutableBufferPass and its name"

typedef struct survey {
  wick_import import;
  wick_arena *arena;
  wick_table reported;  // by the hash of what tells problems apart
  wick_problem_report *report;
  void *context;
  size_t missing_weights;
  const char *first_missing;
} survey;

static bool is_new(survey *self, uint64_t hash) {
  if (wick_table_get(&self->reported, hash) >= 0) return false;
  wick_table_set(&self->reported, hash, 0);
  return true;
}

static void report_once(void *context, const char *problem, const char *remedy) {
  survey *self = context;
  if (is_new(self, wick_hash_text(problem))) self->report(self->context, problem, remedy);
}

static void need_weight(survey *self, const char *key) {
  if (!key || wick_import_find(&self->import, key) || !is_new(self, wick_hash_text(key))) return;
  if (self->missing_weights++ == 0) self->first_missing = key;
}

// NULL if only a run knows its shape or its value.
static wick_ir_value *declared_value(wick_graph *graph, const wick_pte_method *method,
                                     const bool *varies, int32_t index) {
  if (index < 0) return wick_graph_none(graph);
  const wick_pte_value *value = &method->values[index];
  if (value->kind == WICK_PTE_TENSOR) {
    wick_tensor tensor = value->tensor->tensor;
    tensor.data = NULL;
    return value->tensor->is_dynamic ? NULL : wick_graph_tensor(graph, &tensor);
  }
  if (value->kind < WICK_PTE_INT_LIST)
    return varies[index] ? NULL : wick_graph_literal(graph, wick_import_scalar(value));
  bool is_literal = wick_pte_has_literals(value);
  size_t count = wick_pte_list_length(value);
  wick_ir_value **items = wick_graph_new(graph, count, sizeof(wick_ir_value *));
  for (size_t i = 0; items && i < count; i++) {
    items[i] = is_literal ? wick_graph_literal(graph, wick_import_scalar(&value->literals.at[i]))
                          : declared_value(graph, method, varies, value->items.at[i]);
    if (!items[i]) return NULL;
  }
  return items ? wick_graph_list(graph, items, count) : NULL;
}

// Only plain calls are tried: those whose rule needs nothing but what the file declares.
static void try_call(wick_graph *graph, const wick_op *op, const wick_pte_method *method,
                     const bool *varies, wick_pte_indices slots) {
  size_t arg_count = strlen(op->signature), out_count = 1 + (size_t)op->extra_outputs;
  if (op->is_users || op->functional || op->writes_args || op->shape_reads || op->gives_scalar ||
      strchr(op->signature, 'W') || slots.count < arg_count + out_count)
    return;
  wick_ir_value *args[WICK_MAX_ARGS];
  wick_dtype dtypes[WICK_MAX_ARGS];
  for (size_t i = 0; i < arg_count; i++) {
    args[i] = declared_value(graph, method, varies, slots.at[i]);
    if (!args[i]) return;
  }
  for (size_t i = 0; i < out_count; i++) {
    int32_t out = slots.at[arg_count + i];
    if (out < 0 || method->values[out].kind != WICK_PTE_TENSOR) return;
    dtypes[i] = method->values[out].tensor->tensor.dtype;
  }
  wick_graph_insert(graph, op, NULL, args, arg_count, dtypes, out_count);
}

static void check_call(survey *self, const wick_pte_method *method, const bool *varies,
                       size_t index) {
  const wick_pte_instruction *call = &method->instructions[index];
  const char *name = method->operators[call->target];
  const wick_op *op = wick_op_find(self->import.ops, name, &name);
  if (!op) return;
  wick_error error;
  wick_cpu_context cpu = {.isa = WICK_ISA_SCALAR};
  wick_arena arena = wick_temporary_arena(self->arena->memory);
  wick_graph graph = {
      .arena = &arena, .cpu = &cpu, .error = &error, .name = name, .instruction = (int32_t)index};
  try_call(&graph, op, method, varies, call->args);
  wick_arena_free(&arena);
  if (graph.status == WICK_OK) return;
  const char *cause = strchr(error.message, '(');  // which follows the instruction's number
  if (!is_new(self, wick_hash_text(cause ? cause : error.message))) return;
  if (self->import.pte->method_count > 1) wick_error_prefix(&error, "%s", method->name);
  self->report(
      self->context, error.message,
      "change that call's dtype or arguments in the model, or replace its operator with --ops");
}

static void check_method(survey *self, const wick_pte_method *method) {
  bool *varies = WICK_NEW(self->arena, bool, method->value_count);
  for (size_t i = 0; varies && i < method->inputs.count; i++) varies[method->inputs.at[i]] = true;
  for (size_t i = 0; varies && i < method->instruction_count; i++) {
    const wick_pte_instruction *call = &method->instructions[i];
    if (call->opcode == WICK_PTE_KERNEL) check_call(self, method, varies, i);
    int32_t result = call->args.count ? call->args.at[call->args.count - 1] : -1;
    if (result >= 0) varies[result] = true;
  }
  for (size_t i = 0; i < method->delegate_count; i++) {
    const wick_blob *blob = method->delegates[i].contents;
    for (size_t w = 0; w < blob->weight_count; w++) need_weight(self, blob->weights[w].stored.key);
  }
  for (size_t i = 0; i < method->value_count; i++) {
    if (method->values[i].kind == WICK_PTE_TENSOR)
      need_weight(self, method->values[i].tensor->external_name);
  }
}

static size_t most_problems(const wick_pte *pte) {
  size_t most = 0;
  for (const wick_pte_method *m = pte->methods; m < pte->methods + pte->method_count; m++) {
    most += m->operator_count + m->instruction_count + m->value_count;
    for (size_t i = 0; i < m->delegate_count; i++)
      most += 1 + m->delegates[i].contents->operator_count + m->delegates[i].contents->weight_count;
  }
  return most;
}

static void find_problems(survey *self) {
  const wick_pte *pte = self->import.pte;
  if (!wick_table_init(&self->reported, self->arena, most_problems(pte))) return;
  wick_import_check(&self->import, NULL, &(wick_problem_listener){report_once, self}, self->arena,
                    NULL);
  for (size_t i = 0; i < pte->method_count; i++) check_method(self, &pte->methods[i]);
  if (self->missing_weights == 0) return;
  wick_error found;
  wick_error_set(&found, WICK_UNSUPPORTED,
                 "%zu of its weights, such as \"%.200s\", are stored outside it and were not given",
                 self->missing_weights, self->first_missing);
  self->report(self->context, found.message, "give each of the model's .ptd files with --data");
}

void wick_tools_problems(const wick_source *source, const wick_options *options,
                         wick_problem_report *report, void *context) {
  wick_pte pte;
  survey self = {.import.pte = &pte, .report = report, .context = context};
  if (wick_heap_arena_open(&self.arena, NULL) != WICK_OK) return;
  wick_file *files = WICK_NEW(self.arena, wick_file, options->data_count + 1);
  if (files &&
      wick_files_open(source, options, wick_file_access_of(options), self.arena, files,
                      &self.import.external, NULL) == WICK_OK &&
      wick_op_lists_read(options->op_lists, self.arena, &self.import.ops, NULL) == WICK_OK &&
      wick_import_read_file(files[0].bytes, self.arena, &pte, NULL) == WICK_OK)
    find_problems(&self);
  for (size_t i = 0; files && i <= options->data_count; i++) wick_file_close(&files[i]);
  wick_arena_free(self.arena);
}

static void check_buffer(const wick_pte_method *method, int32_t index, wick_problem_report *report,
                         void *context) {
  const wick_pte_tensor *declared = method->values[index].tensor;
  if (declared->tensor.data || declared->external_name) return;
  wick_error name, found;
  if (declared->name) {
    wick_error_set(&name, WICK_OK, "\"%.200s\"", declared->name);
  } else {
    wick_error_set(&name, WICK_OK, "at value %d", (int)index);
  }
  wick_error_set(
      &found, WICK_OK,
      "%.100s: the buffer %.210s, %s %s, starts as zeros, since the exporter dropped its "
      "first values",
      method->name, name.message, wick_dtype_name(declared->tensor.dtype),
      wick_shape(&declared->tensor).text);
  report(context, found.message,
         declared->name ? KEEP_VALUES
                        : KEEP_VALUES ", which emit_mutable_buffer_names=True would show");
}

void wick_tools_warnings(const wick_model *model, wick_problem_report *report, void *context) {
  wick_arena *arena = NULL;
  wick_parsed_method file;
  if (model->state_bytes == 0 || wick_heap_arena_open(&arena, NULL) != WICK_OK) return;
  file.import = (wick_import){.pte = &file.pte, .ops = model->ops};
  bool is_read = wick_parse_model(model, arena, &file.pte, NULL) == WICK_OK;
  for (size_t m = 0; is_read && m < model->method_count; m++) {
    if (!model->methods[m].has_state) continue;
    const wick_pte_method *method = &file.pte.methods[m];
    wick_flow *flow = &file.flow;
    is_read = wick_import_check(&file.import, method, NULL, arena, NULL) == WICK_OK &&
              wick_flow_find(&file.import, method, arena, flow, NULL) == WICK_OK;
    for (int32_t i = 0; is_read && i < flow->variable_count; i++) {
      int32_t index = flow->variable_values[i];
      if (flow->values[index].is_state) check_buffer(flow->method, index, report, context);
    }
  }
  wick_arena_free(arena);
}
