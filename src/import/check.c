#include "import/check.h"

#include <stdio.h>
#include <string.h>

#include "import/blob.h"
#include "ops/ops.h"

#define EXPORT_AGAIN "with XnnpackPartitioner or with no partitioner"
#define WITHOUT_TORCHAO "with qmode 8da4w, and without the torchao kernels or use_moe_quantized_op"

enum { NAME_ROOM = 850, LONGEST_NAME = 100 };

typedef struct checker {
  const wick_import *import;
  const wick_problem_listener *listener;
  wick_status status;
  wick_error *error;

  char names[NAME_ROOM + LONGEST_NAME + 3];  // of the missing operators
  size_t length, count, left_out;
  wick_table seen;
  const char *inlined_backend;  // which may have kept whole what a plain export decomposes
  bool has_torchao_blobs;
} checker;

static void refuse(checker *self, const char *problem, const char *remedy) {
  if (self->listener) self->listener->report(self->listener->context, problem, remedy);
  if (self->status == WICK_OK)
    self->status = WICK_FAIL(self->error, WICK_UNSUPPORTED, "%s; %s", problem, remedy);
}

static void note_missing(checker *self, const char *name, const char *remedy) {
  uint64_t hash = wick_hash_text(name);
  if (wick_table_get(&self->seen, hash) >= 0) return;
  wick_table_set(&self->seen, hash, 0);
  wick_error problem;
  wick_error_set(&problem, WICK_UNSUPPORTED, "Wick lacks %.200s", name);
  if (self->listener) self->listener->report(self->listener->context, problem.message, remedy);
  if (self->length > NAME_ROOM) {
    self->left_out++;
  } else {
    self->length += (size_t)snprintf(self->names + self->length, sizeof self->names - self->length,
                                     "%s%.*s", self->count ? ", " : "", LONGEST_NAME, name);
  }
  self->count++;
}

// torchao's _linear_8bit_act_4bit_weight, _embedding_4bit and the like.
static bool takes_torchao_blob(const char *name) {
  return strcmp(name, "llama::quantized_moe_ffn.out") == 0 ||
         (strncmp(name, "torchao::_", strlen("torchao::_")) == 0 && strstr(name, "bit"));
}

static void check_delegate(checker *self, const wick_pte_delegate *delegate) {
  const wick_blob *blob = delegate->contents;
  wick_error problem;
  if (!blob->delegate && !delegate->is_inlined) {
    wick_error_set(&problem, WICK_UNSUPPORTED,
                   "the model was lowered to %.100s, which Wick cannot run", delegate->backend);
    refuse(self, problem.message, "export it for the CPU, " EXPORT_AGAIN);
  } else if (delegate->obstacle) {
    wick_error_set(&problem, WICK_UNSUPPORTED, "Wick cannot run a blob of %s that has %s",
                   delegate->backend, delegate->obstacle);
    refuse(self, problem.message, "export the model " EXPORT_AGAIN);
  }
  if (delegate->is_inlined) self->inlined_backend = delegate->backend;
  for (size_t i = 0; i < blob->operator_count; i++) {
    if (!blob->operators[i].is_supported)
      note_missing(self, blob->operators[i].name, "export it with no partitioner");
  }
}

static void check_method(checker *self, const wick_pte_method *method) {
  for (size_t i = 0; i < method->operator_count; i++) {
    const char *name = method->operators[i];
    if (wick_import_op(self->import->ops, name, &name)) continue;
    self->has_torchao_blobs |= takes_torchao_blob(name);
    note_missing(self, name,
                 takes_torchao_blob(name) ? "export it " WITHOUT_TORCHAO
                                          : "add it with --ops, or rewrite the model without it");
  }
  for (size_t i = 0; i < method->delegate_count; i++) check_delegate(self, &method->delegates[i]);
  for (size_t i = 0; i < method->instruction_count; i++) {
    const wick_blob *blob = wick_called_blob(method, &method->instructions[i]);
    if (!blob || !blob->delegate || !blob->delegate->find_fault) continue;
    const wick_exporter_fault *fault =
        blob->delegate->find_fault(self->import, method, blob, method->instructions[i].args);
    if (fault) refuse(self, fault->problem, fault->remedy);
  }
}

wick_status wick_import_check(const wick_import *import, const wick_pte_method *method,
                              const wick_problem_listener *listener, wick_arena *arena,
                              wick_error *error) {
  const wick_pte_method *first = method ? method : import->pte->methods;
  const wick_pte_method *end = first + (method ? 1 : import->pte->method_count);
  checker self = {.import = import, .listener = listener, .error = error};
  size_t most_names = 0;
  for (const wick_pte_method *m = first; m < end; m++) {
    most_names += m->operator_count;
    for (size_t i = 0; i < m->delegate_count; i++)
      most_names += m->delegates[i].contents->operator_count;
  }
  if (!wick_table_init(&self.seen, arena, most_names))
    return wick_memory_failure(arena->memory, error);
  for (const wick_pte_method *m = first; m < end; m++) check_method(&self, m);
  WICK_TRY(self.status);
  WICK_CHECK(error, self.count == 0 || !self.inlined_backend, WICK_UNSUPPORTED,
             "the model was lowered to %s, and Wick lacks %.800s; export it " EXPORT_AGAIN,
             self.inlined_backend, self.names);
  WICK_CHECK(error, !self.has_torchao_blobs, WICK_UNSUPPORTED,
             "Wick lacks %.700s: the model's weights are packed for torchao's own kernels; export "
             "it " WITHOUT_TORCHAO,
             self.names);
  WICK_CHECK(error, self.left_out == 0, WICK_UNSUPPORTED,
             "Wick lacks %zu of the model's operators: %s and %zu more", self.count, self.names,
             self.left_out);
  WICK_CHECK(error, self.count == 0, WICK_UNSUPPORTED,
             "Wick lacks %zu of the model's operators: %s", self.count, self.names);
  return WICK_OK;
}
