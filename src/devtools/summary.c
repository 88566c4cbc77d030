#include "devtools/summary.h"

#include "formats/bpte.h"
#include "import/check.h"
#include "import/delegates.h"
#include "ops/ops.h"
#include "runtime/files.h"
#include "runtime/op_lists.h"
#include "runtime/values.h"

typedef struct owned_summary {
  wick_summary summary;  // first, since that is what the caller holds
  wick_arena *arena;
  wick_file file;
  const wick_op *const *ops;
  wick_error refusal;
} owned_summary;

static bool *find_dynamic(const wick_pte_method *method, wick_pte_indices indices,
                          wick_arena *arena) {
  bool *flags = WICK_NEW(arena, bool, indices.count);
  for (size_t i = 0; flags && i < indices.count; i++) {
    const wick_pte_value *value = &method->values[indices.at[i]];
    flags[i] = value->kind == WICK_PTE_TENSOR && value->tensor->is_dynamic;
  }
  return flags;
}

// `places` leads from a name to its entry in `uses`.
static void add_delegated(wick_blob_operator op, wick_table *places, wick_operator_use *uses,
                          size_t *count) {
  uint64_t hash = wick_hash_text(op.name);
  if (wick_table_get(places, hash) < 0) {
    wick_table_set(places, hash, (int32_t)*count);
    uses[(*count)++] = (wick_operator_use){op.name, 0, true, op.is_supported};
  }
  uses[wick_table_get(places, hash)].count += op.count;
}

static bool count_operators(const wick_import *import, const wick_pte_method *method,
                            wick_arena *arena, wick_method_summary *out) {
  size_t count = method->operator_count, most = count;
  for (size_t i = 0; i < method->delegate_count; i++)
    most += 1 + method->delegates[i].contents->operator_count;
  wick_operator_use *uses = WICK_NEW(arena, wick_operator_use, most);
  wick_table places;
  if (!uses || !wick_table_init(&places, arena, most)) return false;
  for (size_t i = 0; i < method->operator_count; i++) {
    const char *name = method->operators[i];
    uses[i] = (wick_operator_use){method->operators[i], 0, false,
                                  wick_op_find(import->ops, name, &name) != NULL};
  }
  for (size_t i = 0; i < method->instruction_count; i++) {
    size_t target = method->instructions[i].target;
    if (method->instructions[i].opcode == WICK_PTE_KERNEL) uses[target].count++;
    const wick_blob *blob = wick_called_blob(method, &method->instructions[i]);
    if (!blob) continue;
    out->blob_count++;
    if (!blob->delegate)
      add_delegated((wick_blob_operator){method->delegates[target].backend, 1, false}, &places,
                    uses, &count);
    for (size_t j = 0; j < blob->operator_count; j++)
      add_delegated(blob->operators[j], &places, uses, &count);
    for (size_t j = 0; j < blob->weight_count; j++)
      out->constant_bytes += wick_import_bytes(import, blob->weights[j].stored).size;
  }
  for (size_t i = 0; i < count; i++) {
    if (uses[i].count > 0) uses[out->operator_count++] = uses[i];
  }
  out->operators = uses;
  return true;
}

static bool summarize_method(const wick_import *import, const wick_pte_method *method,
                             wick_arena *arena, wick_method_summary *out) {
  out->method = (wick_method){.name = method->name,
                              .input_count = method->inputs.count,
                              .output_count = method->outputs.count};
  out->method.inputs = wick_values_describe(method, method->inputs, arena);
  out->method.outputs = wick_values_describe(method, method->outputs, arena);
  out->dynamic_inputs = find_dynamic(method, method->inputs, arena);
  out->dynamic_outputs = find_dynamic(method, method->outputs, arena);
  out->planned_bytes = (uint64_t)method->planned_bytes;
  for (size_t i = 0; i < method->value_count; i++) {
    if (method->values[i].kind != WICK_PTE_TENSOR) continue;
    const wick_pte_tensor *declared = method->values[i].tensor;
    if (wick_import_bytes(import, wick_pte_stored(declared)).data)
      out->constant_bytes += (uint64_t)wick_tensor_bytes(&declared->tensor);
  }
  return out->method.inputs && out->method.outputs && out->dynamic_inputs && out->dynamic_outputs &&
         count_operators(import, method, arena, out);
}

static wick_status summarize(owned_summary *self, wick_error *error) {
  wick_pte pte;
  wick_import import = {.pte = &pte, .ops = self->ops};
  WICK_TRY(wick_import_read_file(self->file.bytes, self->arena, &pte, error));
  wick_method_summary *methods = WICK_NEW(self->arena, wick_method_summary, pte.method_count);
  for (size_t i = 0; i < pte.method_count; i++) {
    if (!methods || !summarize_method(&import, &pte.methods[i], self->arena, &methods[i]))
      return wick_memory_failure(self->arena->memory, error);
  }
  wick_status support = wick_import_check(&import, NULL, self->arena, &self->refusal);
  wick_bytes file = self->file.bytes, program = file;
  if (wick_is_bpte(file)) WICK_TRY(wick_bpte_program(file, &program, error));
  self->summary = (wick_summary){.contents = {.bytes = file.data, .byte_count = file.size},
                                 .file_bytes = file.size,
                                 .test_case_bytes = file.size - program.size,
                                 .methods = methods,
                                 .method_count = pte.method_count,
                                 .refusal = support == WICK_OK ? NULL : self->refusal.message};
  self->summary.weights = wick_weights_list(&import, self->arena, &self->summary.weight_count);
  return self->summary.weights ? WICK_OK : wick_memory_failure(self->arena->memory, error);
}

wick_status wick_summary_open(const wick_source *source, const wick_options *options,
                              const wick_summary **summary, wick_error *error) {
  wick_arena *arena = NULL;
  *summary = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  owned_summary *self = WICK_NEW(arena, owned_summary, 1);
  wick_status status =
      self ? wick_file_open(source, wick_file_access_of(options), &self->file, error)
           : wick_memory_failure(arena->memory, error);
  if (status == WICK_OK) {
    self->arena = arena;
    status = wick_op_lists_read(options->op_lists, arena, &self->ops, error);
  }
  if (status == WICK_OK) status = wick_file_blame(source, summarize(self, error), error);
  if (status == WICK_OK) {
    *summary = &self->summary;
    return WICK_OK;
  }
  if (self) wick_file_close(&self->file);
  wick_arena_free(arena);
  return status;
}

void wick_summary_close(const wick_summary *summary) {
  owned_summary *self = (owned_summary *)summary;
  if (!self) return;
  wick_file_close(&self->file);
  wick_arena_free(self->arena);
}
