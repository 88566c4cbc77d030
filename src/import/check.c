// What a file needs that Wick lacks, all in one message.
#include <stdio.h>
#include <string.h>

#include "import/import.h"
#include "import/xnnpack/exporter_faults.h"
#include "import/xnnpack/xnnpack.h"
#include "ops/ops.h"

enum { NAME_ROOM = 850, LONGEST_NAME = 100 };

typedef struct name_list {
  char text[NAME_ROOM + LONGEST_NAME + 3];
  size_t length, count, left_out;
  wick_table seen;
  const char *inlined_backend;  // which may have kept whole what a plain export decomposes
  bool has_torchao_blobs;
} name_list;

static void add_name(name_list *list, const char *name) {
  uint64_t hash = wick_hash_text(name);
  if (wick_table_get(&list->seen, hash) >= 0) return;
  wick_table_set(&list->seen, hash, 0);
  if (list->length > NAME_ROOM) {
    list->left_out++;
  } else {
    list->length += (size_t)snprintf(list->text + list->length, sizeof list->text - list->length,
                                     "%s%.*s", list->count ? ", " : "", LONGEST_NAME, name);
  }
  list->count++;
}

static void check_blob(const wick_xnn *xnn, name_list *missing) {
  for (size_t i = 0; i < xnn->node_count; i++) {
    if (!wick_import_xnn_has(xnn->nodes[i].kind))
      add_name(missing, wick_xnn_name(xnn->nodes[i].kind));
  }
}

bool wick_takes_torchao_blob(const char *name) {
  return strcmp(name, "llama::quantized_moe_ffn.out") == 0 ||
         (strncmp(name, "torchao::_", strlen("torchao::_")) == 0 && strstr(name, "bit"));
}

static wick_status check_method(const wick_import *import, const wick_pte_method *method,
                                name_list *missing, wick_error *error) {
  for (size_t i = 0; i < method->operator_count; i++) {
    const char *name = method->operators[i];
    if (wick_op_find(import->ops, name, &name)) continue;
    add_name(missing, name);
    missing->has_torchao_blobs |= wick_takes_torchao_blob(name);
  }
  for (size_t i = 0; i < method->delegate_count; i++) {
    const wick_pte_delegate *delegate = &method->delegates[i];
    WICK_CHECK(error, delegate->xnn || delegate->is_inlined, WICK_UNSUPPORTED,
               "the model was lowered to %.100s, which Wick cannot run; export it for the "
               "CPU, " WICK_EXPORT_AGAIN,
               delegate->backend);
    WICK_CHECK(error, !delegate->obstacle, WICK_UNSUPPORTED,
               "Wick cannot run a blob of %s that has %s; export the model " WICK_EXPORT_AGAIN,
               delegate->backend, delegate->obstacle);
    if (delegate->is_inlined) missing->inlined_backend = delegate->backend;
    if (delegate->xnn) check_blob(delegate->xnn, missing);
  }
  return WICK_OK;
}

static wick_status check_export(const wick_import *import, const wick_pte_method *method,
                                wick_error *error) {
  for (size_t i = 0; i < method->instruction_count; i++) {
    const wick_exporter_fault *fault =
        wick_exporter_fault_find(import, method, &method->instructions[i]);
    WICK_CHECK(error, !fault, WICK_UNSUPPORTED, "%s; %s", fault->problem, fault->remedy);
  }
  return WICK_OK;
}

wick_status wick_import_check(const wick_import *import, wick_arena *arena, wick_error *error) {
  const wick_pte *pte = import->pte;
  name_list missing = {.length = 0};
  size_t most_names = WICK_XNN_KIND_COUNT;
  for (size_t i = 0; i < pte->method_count; i++) most_names += pte->methods[i].operator_count;
  if (!wick_table_init(&missing.seen, arena, most_names))
    return wick_memory_failure(arena->memory, error);
  for (size_t i = 0; i < pte->method_count; i++) {
    WICK_TRY(check_method(import, &pte->methods[i], &missing, error));
    WICK_TRY(check_export(import, &pte->methods[i], error));
  }
  WICK_CHECK(error, missing.count == 0 || !missing.inlined_backend, WICK_UNSUPPORTED,
             "the model was lowered to %s, and Wick lacks %.800s; export it " WICK_EXPORT_AGAIN,
             missing.inlined_backend, missing.text);
  WICK_CHECK(error, !missing.has_torchao_blobs, WICK_UNSUPPORTED,
             "Wick lacks %.700s: the model's weights are packed for torchao's own kernels; export "
             "it " WICK_WITHOUT_TORCHAO,
             missing.text);
  WICK_CHECK(error, missing.left_out == 0, WICK_UNSUPPORTED,
             "Wick lacks %zu of the model's operators: %s and %zu more", missing.count,
             missing.text, missing.left_out);
  WICK_CHECK(error, missing.count == 0, WICK_UNSUPPORTED,
             "Wick lacks %zu of the model's operators: %s", missing.count, missing.text);
  return WICK_OK;
}
