#include "io/batch.h"

#include <stdlib.h>

#include "allocate.h"
#include "io/text/text_inputs.h"
#include "report/messages.h"

bool batch_fits(const arguments *given, const wick_method *method) {
  return given->text_count || given->input_count == method->input_count ||
         (given->input_count == 1 && method->input_count > 1 && archive_kind_of(given->inputs[0]));
}

// A .pte file has no names for its inputs, so only an order can match arrays to them.
static bool share_archive(batch *self, const char *path) {
  const wick_method *method = self->method;
  REQUIRE(archive_kind_of(path) == NPZ,
          "%s keeps its tensors in no order; name one for each of the %zu inputs, as in %s:NAME",
          path, method->input_count, path);
  archive_request request = {path, NULL, method->inputs, method->input_count};
  if (!archive_read(&request, &self->shared)) return false;
  REQUIRE(self->shared.count == method->input_count,
          "%s holds %zu array%s, but %s takes %zu inputs; name one for each, as in %s:%s", path,
          self->shared.count, plural(self->shared.count), method->name, method->input_count, path,
          self->shared.arrays[0].name);
  for (size_t i = 0; i < method->input_count; i++)
    samples_add_array(&self->shared.arrays[i], &method->inputs[i], &self->lists[i]);
  return true;
}

bool batch_open(const arguments *given, const wick_model *model, wick_options options,
                const wick_method *method, batch *out) {
  *out = (batch){given, method, allocate_zeroed(method->input_count, sizeof(samples)),
                 allocate_zeroed(method->input_count, sizeof(input_shape)), .run_count = 1};
  for (size_t i = 0; i < method->input_count; i++)
    out->shapes[i] = input_shape_of(model, options, method, i);
  if (given->text_count) {
    REQUIRE(method->input_count > 0, "%s takes no inputs, so it has no use for --text",
            method->name);
    return true;
  }
  bool shares = given->input_count != method->input_count;
  if (shares && !share_archive(out, given->inputs[0])) return false;
  for (size_t i = 0; i < method->input_count; i++) {
    const samples *list = &out->lists[i];
    if (!shares && !samples_find(given->inputs[i], &method->inputs[i], &out->lists[i]))
      return false;
    if (list->count == 1 && !list->is_folder) continue;
    REQUIRE(!out->names || list->count == out->run_count,
            "input %zu has %zu sample%s, but input %zu has %zu", i, list->count,
            plural(list->count), (size_t)(out->names - out->lists), out->run_count);
    if (!out->names) out->names = list;
    out->run_count = list->count;
  }
  return true;
}

bool batch_read(const batch *self, size_t run, inputs *out) {
  const wick_method *method = self->method;
  *out = inputs_allocate(method->input_count);
  bool is_text = self->given->text_count > 0;
  if (is_text && !text_inputs_read(self->given, self->shapes, out)) return false;
  for (size_t i = 0; !is_text && i < method->input_count; i++) {
    const sample *chosen = &self->lists[i].at[self->lists[i].count > 1 ? run : 0];
    if (chosen->values) {
      out->arrays[i] = sample_values(chosen, &method->inputs[i]);
      out->values[i] = array_value(&out->arrays[i]);
    } else if (!inputs_read_one(out, chosen->text, &self->shapes[i], self->given)) {
      return false;
    }
  }
  if (run == 0) inputs_warn_of_unused_flags(out, self->given);
  return true;
}

void batch_close(batch *self) {
  for (size_t i = 0; self->lists && i < self->method->input_count; i++)
    samples_free(&self->lists[i]);
  free(self->lists);
  free(self->shapes);
  archive_free(&self->shared);
}
