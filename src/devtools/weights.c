#include "devtools/weights.h"

#include <stdlib.h>

#include "import/blob.h"

typedef struct weight_list {
  const wick_import *import;
  wick_weight *weights;
  size_t count;
  wick_table seen;  // from an address or a key to a weight
} weight_list;

static void add_weight(weight_list *self, wick_stored data, wick_weight weight) {
  wick_bytes stored = wick_import_bytes(self->import, data);
  weight.is_external = data.key && !stored.data;
  if (!weight.is_external) weight.bytes = stored.size;
  if (weight.bytes == 0) return;
  uint64_t key = weight.is_external ? wick_hash_text(data.key) : (uintptr_t)stored.data;
  int32_t earlier = wick_table_get(&self->seen, key);
  if (earlier >= 0 && !self->weights[earlier].reader) self->weights[earlier].reader = weight.reader;
  if (earlier >= 0) return;
  wick_table_set(&self->seen, key, (int32_t)self->count);
  self->weights[self->count++] = weight;
}

static wick_weight weight_like(const wick_tensor *tensor, const char *name, const char *reader) {
  return (wick_weight){name,
                       reader,
                       wick_dtype_name(tensor->dtype),
                       (size_t)tensor->rank,
                       tensor->sizes,
                       (uint64_t)wick_tensor_bytes(tensor),
                       false};
}

static void add_value(weight_list *self, const wick_pte_value *value, const char *reader) {
  if (value->kind != WICK_PTE_TENSOR) return;
  const wick_pte_tensor *declared = value->tensor;
  add_weight(self, wick_pte_stored(declared),
             weight_like(&declared->tensor, declared->name, reader));
}

static void add_blob(weight_list *self, const wick_pte_delegate *delegate) {
  const wick_blob *blob = delegate->contents;
  if (!blob->delegate && !delegate->is_inlined)
    add_weight(self, (wick_stored){delegate->blob, NULL},
               (wick_weight){.reader = delegate->backend, .type = "blob"});
  for (size_t i = 0; i < blob->weight_count; i++) {
    const wick_blob_weight *own = &blob->weights[i];
    wick_weight weight = weight_like(own->tensor, own->name, own->reader);
    if (own->is_4bit) weight.type = "int4", weight.bytes /= 2;
    add_weight(self, own->stored, weight);
  }
}

static void add_method(weight_list *self, const wick_pte_method *method) {
  for (size_t i = 0; i < method->instruction_count; i++) {
    const wick_pte_instruction *call = &method->instructions[i];
    for (size_t a = 0; call->opcode == WICK_PTE_KERNEL && a < call->args.count; a++) {
      if (call->args.at[a] >= 0)
        add_value(self, &method->values[call->args.at[a]], method->operators[call->target]);
    }
  }
  for (size_t i = 0; i < method->value_count; i++) add_value(self, &method->values[i], NULL);
  for (size_t i = 0; i < method->delegate_count; i++) add_blob(self, &method->delegates[i]);
}

// Weights of one size keep their order, which is that of their descriptions in memory.
static int compare_weights(const void *left, const void *right) {
  const wick_weight *a = *(const wick_weight *const *)left, *b = *(const wick_weight *const *)right;
  return a->bytes != b->bytes ? (a->bytes < b->bytes) - (a->bytes > b->bytes) : (a > b) - (a < b);
}

const wick_weight *wick_weights_list(const wick_import *import, wick_arena *arena, size_t *count) {
  const wick_pte *pte = import->pte;
  size_t most = 0;
  for (const wick_pte_method *m = pte->methods; m < pte->methods + pte->method_count; m++) {
    most += m->value_count;
    for (size_t i = 0; i < m->delegate_count; i++)
      most += 1 + m->delegates[i].contents->weight_count;
  }
  weight_list self = {.import = import, .weights = WICK_NEW(arena, wick_weight, most)};
  if (!self.weights || !wick_table_init(&self.seen, arena, most)) return NULL;
  for (size_t i = 0; i < pte->method_count; i++) add_method(&self, &pte->methods[i]);
  const wick_weight **order = WICK_NEW(arena, const wick_weight *, self.count);
  wick_weight *sorted = WICK_NEW(arena, wick_weight, self.count);
  if (!order || !sorted) return NULL;
  for (size_t i = 0; i < self.count; i++) order[i] = &self.weights[i];
  qsort((void *)order, self.count, sizeof(const wick_weight *), compare_weights);
  for (size_t i = 0; i < self.count; i++) sorted[i] = *order[i];
  *count = self.count;
  return sorted;
}
