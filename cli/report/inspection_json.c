#include "report/inspection.h"

#ifdef WICK_HAS_JSON

#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "io/save.h"
#include "report/messages.h"

static json_t *ports_as_json(wick_value_summaries values) {
  json_t *ports = json_array();
  for (size_t i = 0; i < values.count; i++) {
    json_t *port = value_as_json(&values.at[i].value);
    json_object_set_new(port, "dynamic", json_boolean(values.at[i].is_dynamic));
    json_array_append_new(ports, port);
  }
  return ports;
}

static json_t *plan_as_json(const wick_planned_method *method) {
  json_t *steps = json_array(), *allocations = json_array();
  for (const wick_planned_step *step = method->steps; step < method->steps + method->step_count;
       step++) {
    json_t *entry = step_as_json(&step->info), *sources = json_array();
    for (size_t i = 0; i < step->source_count; i++)
      json_array_append_new(sources, json_integer(step->sources[i]));
    json_object_set_new(entry, "sources", sources);
    json_object_set_new(entry, "output", value_as_json(&step->info.output));
    json_array_append_new(steps, entry);
  }
  for (const wick_planned_allocation *allocation = method->allocations;
       allocation < method->allocations + method->allocation_count; allocation++) {
    json_array_append_new(
        allocations,
        json_pack("{sI sI si si sb}", "offset", (json_int_t)allocation->offset, "bytes",
                  (json_int_t)allocation->bytes, "first", (int)allocation->first, "last",
                  (int)allocation->last, "scratch", allocation->is_scratch));
  }
  return json_pack("{so so sI}", "steps", steps, "slots", allocations, "workspace_bytes",
                   (json_int_t)method->workspace_bytes);
}

static json_t *method_as_json(const inspection *self, size_t index, bool is_for_page) {
  const wick_method_summary *summary = &self->summary->methods[index];
  json_t *operators = json_array();
  for (const wick_operator_use *use = summary->operators;
       use < summary->operators + summary->operator_count; use++) {
    json_array_append_new(
        operators, json_pack("{so sI sb sb}", "name", sanitized_json_string(use->name), "count",
                             (json_int_t)use->count, "delegated", use->is_delegated, "supported",
                             use->is_supported));
  }
  json_t *entry = json_pack(
      "{so so so so sI sI so}", "name", sanitized_json_string(summary->name), "inputs",
      ports_as_json(summary->inputs), "outputs", ports_as_json(summary->outputs), "operators",
      operators, "constant_bytes", (json_int_t)summary->constant_bytes, "exporter_planned_bytes",
      (json_int_t)summary->planned_bytes, "workspace_bytes",
      self->refusal ? json_null() : json_integer(self->optimized.methods[index].workspace_bytes));
  if (is_for_page && !self->refusal) {
    json_object_set_new(entry, "exported", plan_as_json(&self->exported.methods[index]));
    json_object_set_new(entry, "optimized", plan_as_json(&self->optimized.methods[index]));
  }
  return entry;
}

static json_t *weight_as_json(const wick_weight *weight) {
  return json_pack("{so so ss so sI sb}", "name", text_as_json(weight->name), "reader",
                   text_as_json(weight->reader), "type", weight->type, "shape",
                   shape_as_json(&(wick_value){.rank = weight->rank, .sizes = weight->sizes}),
                   "bytes", (json_int_t)weight->bytes, "external", weight->is_external);
}

json_t *inspection_as_json(const inspection *self, bool is_for_page) {
  const wick_summary *summary = self->summary;
  json_t *parts = json_object(), *weights = json_array(), *methods = json_array(),
         *memory = json_null();
  for (size_t i = 0; i < self->part_count; i++)
    json_object_set_new(parts, self->parts[i].name, json_integer((json_int_t)self->parts[i].bytes));
  for (size_t i = 0; i < summary->weight_count; i++)
    json_array_append_new(weights, weight_as_json(&summary->weights[i]));
  for (size_t i = 0; i < summary->method_count; i++)
    json_array_append_new(methods, method_as_json(self, i, is_for_page));
  if (!self->refusal) {
    memory = json_pack("{sI sI sI}", "model_bytes", (json_int_t)self->optimized.model_bytes,
                       "session_bytes", (json_int_t)self->optimized.session_bytes, "state_bytes",
                       (json_int_t)self->optimized.state_bytes);
  }
  return json_pack("{so sI so so so so so}", "model", sanitized_json_string(self->given->model),
                   "file_bytes", (json_int_t)summary->file_bytes, "parts", parts, "memory", memory,
                   "refusal", text_as_json(self->refusal), "methods", methods, "weights", weights);
}

// Inside a script element only "<" means anything, and in JSON that stands only in strings.
bool inspection_save_page(const inspection *self) {
  static const unsigned char bytes[] = {
#include "inspect_page.inc"
  };
  static const char place[] = "INSPECTION", escape[] = "\\u003c";
  const char *page = (const char *)bytes, *middle = strstr(page, place);
  json_t *found = inspection_as_json(self, true);
  char *data = json_dumps(found, JSON_COMPACT | JSON_ENSURE_ASCII);
  json_decref(found);
  REQUIRE(data, "out of memory");
  char *escaped = allocate_zeroed(strlen(data) + 1, strlen(escape)), *end = escaped;
  for (const char *c = data; *c; c++) {
    if (*c == '<') end = stpcpy(end, escape);
    if (*c != '<') *end++ = *c;
  }
  char *text = format_text("%.*s%s%s", (int)(middle - page), page, escaped, middle + strlen(place));
  bool is_saved = save_text(self->given->page, text, self->given);
  free(text);
  free(escaped);
  free(data);
  return is_saved;
}

#endif
