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
} owned_summary;

static bool summarize_values(const wick_pte_method *method, wick_pte_indices indices,
                             wick_arena *arena, wick_value_summaries *out) {
  const wick_value *values = wick_values_describe(method, indices, arena);
  *out = (wick_value_summaries){WICK_NEW(arena, wick_value_summary, indices.count), indices.count};
  for (size_t i = 0; values && out->at && i < indices.count; i++) {
    const wick_pte_value *value = &method->values[indices.at[i]];
    const wick_pte_tensor *t = value->kind == WICK_PTE_TENSOR ? value->tensor : NULL;
    out->at[i] =
        (wick_value_summary){values[i], t && t->is_dynamic, t && (t->is_planned || t->tensor.data)};
  }
  return values && out->at;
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
                                  wick_import_op(import->ops, name, &name) != NULL};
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
  *out =
      (wick_method_summary){.name = method->name, .planned_bytes = (uint64_t)method->planned_bytes};
  wick_pte_indices named = {WICK_NEW(arena, int32_t, method->value_count), 0};
  for (size_t i = 0; named.at && i < method->value_count; i++) {
    if (method->values[i].kind != WICK_PTE_TENSOR) continue;
    const wick_pte_tensor *declared = method->values[i].tensor;
    if (declared->name) named.at[named.count++] = (int32_t)i;
    if (wick_import_bytes(import, wick_pte_stored(declared)).data)
      out->constant_bytes += (uint64_t)wick_tensor_bytes(&declared->tensor);
  }
  return named.at && summarize_values(method, method->inputs, arena, &out->inputs) &&
         summarize_values(method, method->outputs, arena, &out->outputs) &&
         summarize_values(method, named, arena, &out->attributes) &&
         count_operators(import, method, arena, out);
}

static wick_status summarize(owned_summary *self, const wick_op *const *ops, wick_error *error) {
  wick_pte pte;
  wick_import import = {.pte = &pte, .ops = ops};
  WICK_TRY(wick_import_read_file(self->file.bytes, self->arena, &pte, error));
  wick_method_summary *methods = WICK_NEW(self->arena, wick_method_summary, pte.method_count);
  for (size_t i = 0; i < pte.method_count; i++) {
    if (!methods || !summarize_method(&import, &pte.methods[i], self->arena, &methods[i]))
      return wick_memory_failure(self->arena->memory, error);
  }
  wick_error *refusal = WICK_NEW(self->arena, wick_error, 1);
  if (!refusal) return wick_memory_failure(self->arena->memory, error);
  wick_status support = wick_import_check(&import, NULL, NULL, self->arena, refusal);
  wick_bytes file = self->file.bytes, program = file;
  if (wick_is_bpte(file)) WICK_TRY(wick_bpte_program(file, &program, error));
  self->summary = (wick_summary){.contents = {.bytes = file.data, .byte_count = file.size},
                                 .file_bytes = file.size,
                                 .test_case_bytes = file.size - program.size,
                                 .methods = methods,
                                 .method_count = pte.method_count,
                                 .refusal = support == WICK_OK ? NULL : refusal->message};
  self->summary.weights = wick_weights_list(&import, self->arena, &self->summary.weight_count);
  return self->summary.weights ? WICK_OK : wick_memory_failure(self->arena->memory, error);
}

wick_status wick_summary_open(const wick_source *source, const wick_options *options,
                              const wick_summary **summary, wick_error *error) {
  wick_arena *arena = NULL;
  *summary = NULL;
  WICK_TRY(wick_heap_arena_open(&arena, error));
  owned_summary *self = WICK_NEW(arena, owned_summary, 1);  // the first block has room for it
  const wick_op *const *ops = NULL;
  self->arena = arena;
  wick_status status = wick_file_open(source, wick_file_access_of(options), &self->file, error);
  if (status == WICK_OK) status = wick_op_lists_read(options->op_lists, arena, &ops, error);
  if (status == WICK_OK) status = wick_file_blame(source, summarize(self, ops, error), error);
  if (status != WICK_OK) wick_summary_close(&self->summary);
  *summary = status == WICK_OK ? &self->summary : NULL;
  return status;
}

void wick_summary_close(const wick_summary *summary) {
  owned_summary *self = (owned_summary *)summary;
  if (!self) return;
  wick_file_close(&self->file);
  wick_arena_free(self->arena);
}
