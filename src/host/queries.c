#include "host/queries.h"

#include "base/convert.h"
#include "ops/ops.h"
#include "runtime/session.h"

void wick_host_sanitize(char *text) { wick_text_sanitize(text); }

void wick_host_convert(void *to, wick_dtype to_dtype, const void *from, wick_dtype from_dtype,
                       size_t count) {
  wick_convert(wick_dense_row(to, to_dtype), wick_dense_row(from, from_dtype), (int64_t)count);
}

size_t wick_host_default_threads(void) { return wick_threads_default_count(); }

wick_source wick_host_model_file(const wick_model *model) {
  return (wick_source){.bytes = model->files[0].bytes.data,
                       .byte_count = model->files[0].bytes.size};
}

bool wick_host_digest(const wick_model *model, size_t index, uint64_t *digest) {
  if (index >= model->file_count) return false;
  *digest = wick_file_digest(&model->files[index]);
  return true;
}

void wick_host_operators(wick_operator_report *report, void *context) {
  for (const wick_op *const *op = wick_all_ops; *op; op++) {
    for (size_t i = 0; i < WICK_COUNT((*op)->names) && (*op)->names[i]; i++)
      report(context, (*op)->names[i], (*op)->signature, 1 + (size_t)(*op)->extra_outputs);
  }
}
