#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "commands/command.h"
#include "commands/runner.h"
#include "gpu.h"
#include "report/describe.h"
#include "report/messages.h"

typedef struct kept_result {
  uint64_t origin;
  array values;
} kept_result;

// The element that differs most.
typedef struct gap {
  double share;  // of the reference's largest finite magnitude
  size_t element;
  double got, wanted;
} gap;

typedef struct comparison {
  double tolerance;
  kept_result *kept;  // of the reference run, in the order of their origins once it has ended
  size_t kept_count, compared;
  bool has_parted, is_on_gpu;
  size_t step_number;
  description step, tensor;
  gap first;
  json_t *step_entry;
  const char *pass;  // the first that makes the runs differ, or NULL
} comparison;

static bool keep_result(void *context, const wick_result *result) {
  comparison *self = context;
  if (!result->origin) return true;
  self->kept = grow_list(self->kept, self->kept_count, sizeof *self->kept);
  self->kept[self->kept_count++] =
      (kept_result){result->origin, array_copy(&result->tensor, result->tensor.dtype)};
  return true;
}

static int compare_origins(const void *left, const void *right) {
  uint64_t a = ((const kept_result *)left)->origin, b = ((const kept_result *)right)->origin;
  return (a > b) - (a < b);
}

static bool is_like(const wick_value *a, const wick_value *b) {
  return a->kind == WICK_KIND_TENSOR && b->kind == WICK_KIND_TENSOR && a->dtype == b->dtype &&
         a->rank == b->rank &&
         (!a->rank || memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0);
}

static gap find_gap(const wick_value *tensor, const wick_value *reference) {
  reals got = reals_of(tensor), wanted = reals_of(reference);
  gap worst = {0};
  double largest = 0;
  for (size_t i = 0; i < got.count; i++) {
    double a = got.at[i], b = wanted.at[i];
    double distance = a == b || (isnan(a) && isnan(b)) ? 0 : isnan(a - b) ? INFINITY : fabs(a - b);
    if (distance > worst.share) worst = (gap){distance, i / got.per_element, a, b};
    if (isfinite(b)) largest = fmax(largest, fabs(b));
  }
  if (worst.share > 0) worst.share = largest > 0 ? worst.share / largest : INFINITY;
  free(got.at);
  free(wanted.at);
  return worst;
}

// Passes hold some tensors in another dtype, and those cannot be compared.
static bool compare_result(void *context, const wick_result *result) {
  comparison *self = context;
  if (self->has_parted || !self->kept_count) return true;
  const kept_result *kept = bsearch(&(kept_result){.origin = result->origin}, self->kept,
                                    self->kept_count, sizeof *kept, compare_origins);
  wick_value reference = kept ? array_value(&kept->values) : (wick_value){.kind = WICK_KIND_NONE};
  if (!is_like(&result->tensor, &reference)) return true;
  self->compared++;
  self->first = find_gap(&result->tensor, &reference);
  self->has_parted = self->first.share > self->tolerance;
  if (!self->has_parted) return true;
  self->step_number = result->step_number;
  self->step = describe_step(&result->step);
  self->is_on_gpu = result->step.is_on_gpu;
  self->tensor = describe_value(&result->tensor);
#ifdef WICK_HAS_JSON
  self->step_entry = result_as_json(result);
#endif
  return true;
}

static double output_gap(const runner *runs, size_t index) {
  const wick_value *a = wick_session_output(runs[0].session, index);
  const wick_value *b = wick_session_output(runs[1].session, index);
  if (is_like(a, b)) return find_gap(a, b).share;
  return strcmp(describe_value(a).text, describe_value(b).text) == 0 ? 0 : INFINITY;
}

static bool runs_agree(const comparison *self, const runner *runs) {
  bool agree = !self->has_parted;
  for (size_t i = 0; i < runs->method->output_count; i++)
    agree &= output_gap(runs, i) <= self->tolerance;
  return agree;
}

// Loads and runs the model again, without the optional passes that follow number `last`.
static bool agrees_up_to(const arguments *given, const comparison *whole, const runner *runs,
                         size_t last) {
  wick_pipeline *pipeline = given->pipeline;
  size_t bytes = pipeline->count * sizeof *pipeline->passes;
  void *chosen = memcpy(allocate_zeroed(1, bytes), pipeline->passes, bytes);
  for (size_t i = last + 1; i < pipeline->count; i++) pipeline->passes[i].is_skipped = true;
  runner pair[2] = {{0}, runs[1]};
  comparison self = {
      .tolerance = whole->tolerance, .kept = whole->kept, .kept_count = whole->kept_count};
  bool agree = runner_try_load(given, pair, NULL) == WICK_OK;
  pair->method = runs->method;
  agree = agree &&
          wick_tools_watch(pair->session, given->method, runs->inputs.values, runs->inputs.count,
                           compare_result, &self, NULL) == WICK_OK &&
          runs_agree(&self, pair);
  runner_close(pair);
#ifdef WICK_HAS_JSON
  json_decref(self.step_entry);
#endif
  memcpy(pipeline->passes, chosen, bytes);
  free(chosen);
  return agree;
}

// By bisection. NULL if the runs differ with the required passes alone.
static const char *find_pass(const arguments *given, const comparison *self, const runner *runs) {
  size_t good = 0, bad = given->pipeline->count - 1;
  if (!agrees_up_to(given, self, runs, good)) return NULL;
  while (bad - good > 1) {
    size_t middle = (good + bad) / 2;
    *(agrees_up_to(given, self, runs, middle) ? &good : &bad) = middle;
  }
  return given->pipeline->passes[bad].name;
}

static description describe_run(const runner *model, const arguments *given) {
  description out = {""};
  const char *way = given->skips_passes        ? "as exported"
                    : given->is_half_precision ? "in half precision"
                                               : "optimised";
  snprintf(out.text, sizeof out.text, "%s on %.200s", way, device_name(given, model->model));
  return out;
}

static void print_as_text(const comparison *self, const runner *runs, const description *titles) {
  print_line("the run %s, against the run %s", titles[0].text, titles[1].text);
  if (self->has_parted) {
    print_line("they part at step %zu%s, %s", self->step_number,
               self->is_on_gpu ? " on the GPU" : "", self->step.text);
    print_line("  element %zu of its %s is %.9g against %.9g: %.3g of the largest value",
               self->first.element, self->tensor.text, self->first.got, self->first.wanted,
               self->first.share);
  } else {
    print_line("%zu result%s of steps agree%s to %g of the largest value", self->compared,
               plural(self->compared), self->compared == 1 ? "s" : "", self->tolerance);
  }
  for (size_t i = 0; i < runs->method->output_count; i++)
    print_line("output %zu differs by %.3g of its largest value", i, output_gap(runs, i));
  if (self->pass) print_line("the pass that makes them differ is %s", self->pass);
}

static bool publish(comparison *self, const runner *runs, const arguments *both) {
  description titles[] = {describe_run(&runs[0], &both[0]), describe_run(&runs[1], &both[1])};
  bool agree = runs_agree(self, runs);
  if (!agree && !both[0].skips_passes && both[1].skips_passes)
    self->pass = find_pass(both, self, runs);
  if (!both->wants_json) print_as_text(self, runs, titles);
#ifdef WICK_HAS_JSON
  if (both->wants_json) {
    json_t *outputs = json_array();
    for (size_t i = 0; i < runs->method->output_count; i++)
      json_array_append_new(outputs, real_as_json(output_gap(runs, i)));
    if (self->step_entry) {
      json_object_set_new(self->step_entry, "element",
                          json_integer((json_int_t)self->first.element));
      json_object_set_new(self->step_entry, "difference", real_as_json(self->first.share));
    }
    agree &= print_json(
        json_pack("{so ss ss sf sb sI sO? ss? so}", "model", sanitized_json_string(both->model),
                  "run", titles[0].text, "against", titles[1].text, "tolerance", self->tolerance,
                  "agree", agree, "results_compared", (json_int_t)self->compared, "first_step",
                  self->step_entry, "pass", self->pass, "output_differences", outputs));
  }
#endif
  return agree || FAIL("the runs differ by more than --tolerance %g", self->tolerance);
}

static bool open_reference(arguments *flags, const runner *first, runner *out) {
  bool as_exported = strcmp(flags->against, "exported") == 0;
  REQUIRE(!as_exported || !flags->skips_passes || flags->gpu,
          "with --no-optimize both runs would be as exported; give --against an instruction set");
  flags->skips_passes |= as_exported;
  if (!as_exported && strcmp(flags->against, "cpu") != 0) flags->cpu = flags->against;
  return runner_open_on_cpu(flags, first, out);
}

static double choose_tolerance(const arguments *given, const wick_method *method) {
  bool has_halves = given->is_half_precision;
  for (size_t i = 0; i < method->input_count + method->output_count; i++) {
    const wick_value *port =
        i < method->input_count ? &method->inputs[i] : &method->outputs[i - method->input_count];
    has_halves |= port->kind == WICK_KIND_TENSOR &&
                  (port->dtype == WICK_FLOAT16 || port->dtype == WICK_BFLOAT16);
  }
  return given->tolerance >= 0 ? given->tolerance : has_halves ? 0.05 : 0.001;
}

static bool diff(const arguments *given) {
  if (given->wants_json && !check_json_support()) return false;
  arguments both[] = {*given, *given};
  runner runs[2] = {{0}};
  comparison self = {0};
  bool is_done = runner_open(given, &runs[0]) && open_reference(&both[1], &runs[0], &runs[1]) &&
                 runner_watch(&runs[1], keep_result, &self);
  if (is_done) self.tolerance = choose_tolerance(given, runs[0].method);
  if (self.kept) qsort(self.kept, self.kept_count, sizeof *self.kept, compare_origins);
  is_done = is_done && runner_watch(&runs[0], compare_result, &self) && publish(&self, runs, both);
#ifdef WICK_HAS_JSON
  json_decref(self.step_entry);
#endif
  for (size_t i = 0; i < self.kept_count; i++) free(self.kept[i].values.data);
  free(self.kept);
  runs[1].inputs = (inputs){0};  // they are the first run's
  runner_close(&runs[1]);
  runner_close(&runs[0]);
  return is_done;
}

const command diff_command = {
    .name = "diff",
    .operands = "MODEL [INPUT...] [FLAG...]",
    .summary = "Find the step and the pass at which two ways to run a model part",
    .details =
        "Inputs are given as for wick run, or made up. The exit status is 1 if the runs part.",
    .example = "wick diff resnet18.pte cat.jpg --against scalar",
    .flag_groups = MODEL_FLAGS | OPS_FLAGS | IMAGE_FLAGS | DIFF_FLAGS,
    .run = diff,
};
