#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "commands/placement.h"
#include "gpu.h"
#include "report/describe.h"
#include "report/inspection.h"
#include "report/messages.h"

static void print_values(const char *role, wick_value_summaries values) {
  for (size_t i = 0; i < values.count; i++) {
    print_line("  %s %zu: %s%s", role, i, describe_value(&values.at[i].value).text,
               values.at[i].is_dynamic ? " at most" : "");
  }
}

static void print_operators(const wick_method_summary *summary, bool delegated) {
  bool has_heading = false;
  for (size_t i = 0; i < summary->operator_count; i++) {
    const wick_operator_use *use = &summary->operators[i];
    if (use->is_delegated != delegated) continue;
    if (!has_heading && !delegated) print_line("  operators:");
    if (!has_heading && delegated)
      print_line("  in %zu delegate blob%s:", summary->blob_count, plural(summary->blob_count));
    has_heading = true;
    print_line("  %7zu  %s%s", use->count, use->name, use->is_supported ? "" : "  (unsupported)");
  }
}

static void print_method(const inspection *self, size_t index) {
  const wick_method_summary *summary = &self->summary->methods[index];
  print_line("method %s", summary->name);
  print_values("input", summary->inputs);
  print_values("output", summary->outputs);
  print_line("  constants: %s", describe_bytes(summary->constant_bytes).text);
  print_line("  memory planned by the exporter: %s", describe_bytes(summary->planned_bytes).text);
  if (!self->refusal)
    print_line("  workspace in Wick: %s",
               describe_bytes((uint64_t)self->optimized.methods[index].workspace_bytes).text);
  print_operators(summary, false);
  print_operators(summary, true);
}

static void print_weight(const wick_weight *weight) {
  description shape = describe_shape(weight->rank, weight->sizes);
  print_line("  %10s  %s%s%s%s%s%s%s%s", describe_bytes(weight->bytes).text, weight->type,
             weight->sizes ? " " : "", weight->sizes ? shape.text : "", weight->name ? ", " : "",
             weight->name ? weight->name : "", weight->reader ? ", for " : "",
             weight->reader ? weight->reader : "", weight->is_external ? ", in a .ptd file" : "");
}

static void print_sizes(const inspection *self) {
  const wick_summary *summary = self->summary;
  print_line("the file holds");
  for (const file_part *part = self->parts; part < self->parts + self->part_count; part++) {
    print_line("  %10s %5.1f%%  %s", describe_bytes(part->bytes).text,
               100 * (double)part->bytes / (double)summary->file_bytes, part->name);
  }
  if (self->external_bytes)
    print_line("  and needs %s of weights from .ptd files",
               describe_bytes(self->external_bytes).text);
  if (summary->weight_count) print_line("its largest weights, of %zu", summary->weight_count);
  for (size_t i = 0; i < summary->weight_count && i < LISTED_WEIGHTS; i++)
    print_weight(&summary->weights[i]);
  if (self->refusal) return;
  print_line("memory beside the file's own bytes, at the largest shapes");
  print_line("  %10s  to load the model, with its packed weights",
             describe_bytes(self->optimized.model_bytes).text);
  print_line("  %10s  for each session, of which %s is state",
             describe_bytes(self->optimized.session_bytes).text,
             describe_bytes((uint64_t)self->optimized.state_bytes).text);
}

static void print_as_text(const inspection *self) {
  const wick_summary *summary = self->summary;
  print_line("%s: %s, %zu method%s", self->given->model, describe_bytes(summary->file_bytes).text,
             summary->method_count, plural(summary->method_count));
  for (size_t i = 0; i < summary->method_count; i++) print_method(self, i);
  print_sizes(self);
  if (self->refusal)
    print_line("Wick cannot run %sthis file: %s", summary->method_count > 1 ? "all of " : "",
               self->refusal);
}

static void add_to_part(inspection *self, const char *name, const char *suffix, uint64_t bytes) {
  file_part named = {.bytes = 0}, *part = self->parts;
  snprintf(named.name, sizeof named.name, "%s%s", name, suffix);
  while (part < self->parts + self->part_count && strcmp(part->name, named.name) != 0) part++;
  if (bytes > 0 && part == self->parts + self->part_count) self->parts[self->part_count++] = named;
  part->bytes += bytes;
}

static int compare_parts(const void *left, const void *right) {
  uint64_t a = ((const file_part *)left)->bytes, b = ((const file_part *)right)->bytes;
  return (a < b) - (a > b);
}

static void find_parts(inspection *self) {
  const wick_summary *summary = self->summary;
  uint64_t rest = summary->file_bytes - summary->test_case_bytes;
  for (const wick_weight *weight = summary->weights;
       weight < summary->weights + summary->weight_count; weight++) {
    self->external_bytes += weight->is_external ? weight->bytes : 0;
    if (weight->is_external) continue;
    add_to_part(self, weight->type, weight->sizes ? " weights" : "s of other back ends",
                weight->bytes);
    rest -= weight->bytes < rest ? weight->bytes : rest;
  }
  add_to_part(self, "test cases", "", summary->test_case_bytes);
  add_to_part(self, "instructions, shapes and padding", "", rest);
  qsort(self->parts, self->part_count, sizeof *self->parts, compare_parts);
}

// A file that Wick cannot run is still described, but one that it cannot read is a failure.
static bool find_plans(inspection *self, wick_error *error) {
  wick_source source = self->summary->contents;
  wick_options options = runner_options(self->given);
  self->refusal = self->summary->refusal;
  if (!self->refusal &&
      wick_plan_report_open(&source, &options, &self->optimized, error) != WICK_OK)
    self->refusal = error->message;
  const wick_error *refusal = self->refusal ? NULL : runner_refusal(self->optimized.model);
  if (refusal) self->refusal = refusal->message;
  options.flags |= WICK_NO_OPTIMIZE;
  if (!self->refusal && self->given->page &&
      wick_plan_report_open(&source, &options, &self->exported, error) != WICK_OK)
    self->refusal = error->message;
  return error->status != WICK_IO_ERROR || FAIL("%s", error->message);
}

static bool publish(const inspection *self, const placement *places) {
#ifdef WICK_HAS_JSON
  if (self->given->page && !inspection_save_page(self)) return false;
  if (self->given->wants_json) {
    json_t *object = inspection_as_json(self, false);
    if (self->given->gpu) json_object_set_new(object, "placement", placement_as_json(places));
    return print_json(object);
  }
#endif
  print_as_text(self);
  placement_print(places, device_name(self->given, NULL));
  return true;
}

static bool inspect(const arguments *given) {
  if ((given->wants_json || given->page) && !check_json_support()) return false;
  inspection self = {.given = given};
  wick_error error = {0};
  wick_options options = runner_options(given);
  if (!succeeded(
          wick_summary_open(&(wick_source){.path = given->model}, &options, &self.summary, &error),
          &error))
    return false;
  find_parts(&self);
  placement places = {0};
  bool is_done = find_plans(&self, &error) &&
                 (!given->gpu || self.refusal || placement_find(given, &places)) &&
                 publish(&self, &places);
  placement_free(&places);
  wick_plan_report_close(&self.exported);
  wick_plan_report_close(&self.optimized);
  wick_summary_close(self.summary);
  return is_done;
}

const command inspect_command = {
    .name = "inspect",
    .operands = "MODEL [FLAG...]",
    .summary = "Tell what a model holds, why it is so large, and what memory it needs",
    .details = "This works on files that Wick cannot run too, and says what they need.",
    .example = "wick inspect resnet18.pte --html resnet18.html",
    .flag_groups = OPS_FLAGS | INSPECT_FLAGS,
    .run = inspect,
};
