#include "devtools/summary.h"

#include "devtools/weights.h"
#include "formats/bpte.h"
#include "import/import.h"
#include "import/xnnpack/xnnpack.h"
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

static void count_blob(const wick_pte *pte, const wick_xnn *xnn, wick_operator_use *by_kind,
                       wick_method_summary *out) {
  for (size_t i = 0; i < xnn->node_count; i++) {
    wick_xnn_kind kind = xnn->nodes[i].kind;
    by_kind[kind] = (wick_operator_use){wick_xnn_name(kind), by_kind[kind].count + 1, true,
                                        wick_import_xnn_has(kind)};
  }
  for (size_t i = 0; i < xnn->value_count; i++) {
    const wick_xnn_value *value = &xnn->values[i];
    out->constant_bytes += wick_stored_bytes(pte, value->data).size +
                           wick_stored_bytes(pte, value->quantization.scale_data).size;
  }
}

// `uses` has an entry for each of the method's operators, each kind of node, and each delegate.
static void count_operators(const wick_import *import, const wick_pte_method *method,
                            wick_operator_use *uses, wick_method_summary *out) {
  wick_operator_use *by_kind = uses + method->operator_count,
                    *by_delegate = by_kind + WICK_XNN_KIND_COUNT;
  for (size_t i = 0; i < method->operator_count; i++) {
    const char *name = method->operators[i];
    uses[i] = (wick_operator_use){method->operators[i], 0, false,
                                  wick_op_find(import->ops, name, &name) != NULL};
  }
  for (size_t i = 0; i < method->instruction_count; i++) {
    size_t target = method->instructions[i].target;
    if (method->instructions[i].opcode == WICK_PTE_KERNEL) uses[target].count++;
    if (method->instructions[i].opcode != WICK_PTE_DELEGATE) continue;
    const wick_pte_delegate *delegate = &method->delegates[target];
    out->blob_count++;
    if (delegate->xnn) count_blob(import->pte, delegate->xnn, by_kind, out);
    if (!delegate->xnn)
      by_delegate[target] =
          (wick_operator_use){delegate->backend, by_delegate[target].count + 1, true, false};
  }
  for (const wick_operator_use *use = uses; use < by_delegate + method->delegate_count; use++) {
    if (use->count > 0) uses[out->operator_count++] = *use;
  }
  out->operators = uses;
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
  wick_operator_use *uses =
      WICK_NEW(arena, wick_operator_use,
               method->operator_count + WICK_XNN_KIND_COUNT + method->delegate_count);
  if (!uses || !out->method.inputs || !out->method.outputs || !out->dynamic_inputs ||
      !out->dynamic_outputs)
    return false;
  count_operators(import, method, uses, out);
  for (size_t i = 0; i < method->value_count; i++) {
    if (method->values[i].kind != WICK_PTE_TENSOR) continue;
    const wick_pte_tensor *declared = method->values[i].tensor;
    if (declared->tensor.data ||
        (declared->external_name &&
         wick_named_data_find(&import->pte->named_data, declared->external_name)))
      out->constant_bytes += (uint64_t)wick_tensor_bytes(&declared->tensor);
  }
  return true;
}

static wick_status summarize(owned_summary *self, wick_error *error) {
  wick_pte pte;
  wick_import import = {.pte = &pte, .ops = self->ops};
  WICK_TRY(wick_pte_read(self->file.bytes, self->arena, &pte, error));
  wick_method_summary *methods = WICK_NEW(self->arena, wick_method_summary, pte.method_count);
  for (size_t i = 0; i < pte.method_count; i++) {
    if (!methods || !summarize_method(&import, &pte.methods[i], self->arena, &methods[i]))
      return wick_memory_failure(self->arena->memory, error);
  }
  wick_status support = wick_import_check(&import, self->arena, &self->refusal);
  wick_bytes file = self->file.bytes, program = file;
  if (wick_is_bpte(file)) WICK_TRY(wick_bpte_program(file, &program, error));
  self->summary = (wick_summary){.contents = {.bytes = file.data, .byte_count = file.size},
                                 .file_bytes = file.size,
                                 .test_case_bytes = file.size - program.size,
                                 .methods = methods,
                                 .method_count = pte.method_count,
                                 .refusal = support == WICK_OK ? NULL : self->refusal.message};
  self->summary.weights = wick_weights_list(&pte, self->arena, &self->summary.weight_count);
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
