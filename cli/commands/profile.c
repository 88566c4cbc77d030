#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "commands/command.h"
#include "commands/runner.h"
#include "commands/step_times.h"
#include "devtools/etdump.h"
#include "devtools/roofline.h"
#include "gpu.h"
#include "host/queries.h"
#include "io/save.h"
#include "report/describe.h"
#include "report/json.h"
#include "report/messages.h"

enum { LEAST_RUNS = 10, MOST_RUNS = 1000, MOST_RECORDED_RUNS = 100, BUDGET_MS = 1000 };

typedef struct profile {
  const runner *model;
  wick_step_info *steps;
  size_t step_count, runs;
  double nanoseconds;  // of all steps
  wick_roofline limits;
} profile;

static bool measure(profile *self, size_t asked_runs) {
  wick_session *session = self->model->session;
  wick_error error;
  if (!runner_run(self->model))
    return false;  // the first run also starts threads and touches pages
  double start = now_ms();
  if (!runner_run(self->model)) return false;
  self->runs = asked_runs
                   ? asked_runs
                   : (size_t)fmax(LEAST_RUNS, fmin(MOST_RUNS, BUDGET_MS / (now_ms() - start)));
  if (!time_steps(self->model, self->runs, &self->steps, &self->step_count)) return false;
  for (size_t i = 0; i < self->step_count; i++) self->nanoseconds += self->steps[i].nanoseconds;
  return succeeded(wick_tools_roofline(session, &self->limits, &error), &error);
}

// A step that reads integers multiplies them.
static double multiply_nanoseconds(const profile *self, const wick_step_info *step) {
  bool is_integer = step->input.kind == WICK_KIND_TENSOR && step->input.dtype <= WICK_INT16;
  return step->multiplies /
         (is_integer ? self->limits.integer_multiplies : self->limits.multiplies);
}

static bool is_bound_by_memory(const profile *self, const wick_step_info *step) {
  return step->bytes / self->limits.bytes > multiply_nanoseconds(self, step);
}

static const char *limit_name(const profile *self, const wick_step_info *step) {
  return is_bound_by_memory(self, step) ? "memory" : "multiply-add";
}

static double share_of_limit(const profile *self, const wick_step_info *step) {
  return fmax(step->bytes / self->limits.bytes, multiply_nanoseconds(self, step)) /
         fmax(step->nanoseconds, 1);
}

// A GPU's limits are not measured, so its steps give their rates.
static description describe_rate(const profile *self, const wick_step_info *step) {
  description out = {""};
  double work = step->multiplies > step->bytes ? step->multiplies : step->bytes;
  if (step->is_on_gpu) {
    snprintf(out.text, sizeof out.text, "GPU %7.1f %s", work / fmax(step->nanoseconds, 1),
             step->multiplies > step->bytes ? "G m-a/s" : "GB/s");
  } else {
    snprintf(out.text, sizeof out.text, "%4.0f%% %s", 100 * share_of_limit(self, step),
             limit_name(self, step));
  }
  return out;
}

static bool print_as_text(const profile *self, const arguments *given) {
  size_t threads = wick_session_threads(self->model->session);
  print_line("%s: %s on %zu thread%s, %s; medians of %zu run%s", given->model, given->method,
             threads, plural(threads), wick_model_cpu(self->model->model), self->runs,
             plural(self->runs));
  if (given->gpu) print_line("with %s", device_name(given, self->model->model));
  print_line("%slimits: %.1f G multiply-adds/s (%.1f in int8), %.1f GB/s from main memory",
             given->gpu ? "the CPU's " : "", self->limits.multiplies,
             self->limits.integer_multiplies, self->limits.bytes);
  print_line("%4s %10s %6s  %-20s %s", "step", "us", "time", "share of limit",
             "kernel: input -> output (operators)");
  for (size_t i = 0; i < self->step_count; i++) {
    const wick_step_info *step = &self->steps[i];
    char names[1024];
    size_t length = (size_t)snprintf(names, sizeof names, "%s", step->exported);
    for (size_t f = 0; f < step->fused_count && length < sizeof names; f++) {
      length += (size_t)snprintf(names + length, sizeof names - length, ", %s", step->fused[f]);
    }
    print_line("%4zu %10.1f %5.1f%%  %-20s %s: %s -> %s (%s)", i, step->nanoseconds / 1e3,
               100 * step->nanoseconds / fmax(self->nanoseconds, 1), describe_rate(self, step).text,
               step->op, describe_value(&step->input).text, describe_value(&step->output).text,
               names);
  }
  print_line("%4s %10.1f", "all", self->nanoseconds / 1e3);
  return true;
}

#ifdef WICK_HAS_JSON
static json_t *timed_step_as_json(const profile *self, const wick_step_info *step) {
  json_t *entry = step_as_json(step);
  json_object_update_new(
      entry, json_pack("{sf sI sI ss sf}", "median_ms", step->nanoseconds / 1e6, "multiply_adds",
                       (json_int_t)step->multiplies, "bytes", (json_int_t)step->bytes, "limit",
                       limit_name(self, step), "share_of_limit", share_of_limit(self, step)));
  if (step->is_on_gpu)
    json_object_update_new(entry, json_pack("{sn sn}", "limit", "share_of_limit"));
  return entry;
}

static bool print_as_json(const profile *self, const arguments *given) {
  json_t *steps = json_array();
  for (size_t i = 0; i < self->step_count; i++)
    json_array_append_new(steps, timed_step_as_json(self, &self->steps[i]));
  return print_json(
      json_pack("{so so so sI ss sI sf sf sf sf so}", "model", sanitized_json_string(given->model),
                "gpu", text_as_json(given->gpu ? device_name(given, self->model->model) : NULL),
                "method", sanitized_json_string(given->method), "threads",
                (json_int_t)wick_session_threads(self->model->session), "isa",
                wick_model_cpu(self->model->model), "runs", (json_int_t)self->runs, "total_ms",
                self->nanoseconds / 1e6, "multiply_adds_per_second", self->limits.multiplies * 1e9,
                "int8_multiply_adds_per_second", self->limits.integer_multiplies * 1e9,
                "bytes_per_second", self->limits.bytes * 1e9, "steps", steps));
}

// In the Trace Event Format, which Perfetto reads: one run in which each step takes its median.
static bool save_trace(const profile *self, const arguments *given) {
  json_t *events = json_array();
  double start = 0;
  for (const wick_step_info *step = self->steps; step < self->steps + self->step_count; step++) {
    json_array_append_new(
        events, json_pack("{ss ss si si sf sf so}", "name", step->op, "ph", "X", "pid", 1, "tid", 1,
                          "ts", start / 1e3, "dur", step->nanoseconds / 1e3, "args",
                          timed_step_as_json(self, step)));
    start += step->nanoseconds;
  }
  json_t *trace = json_pack("{so}", "traceEvents", events);
  char *text = json_dumps(trace, JSON_COMPACT | JSON_REAL_PRECISION(14));
  bool is_saved = text ? save_text(given->trace, text, given) : FAIL("out of memory");
  json_decref(trace);
  free(text);
  return is_saved;
}
#endif

static bool record_etdump(const profile *self, const arguments *given) {
  const runner *model = self->model;
  wick_etdump *record = NULL;
  wick_error error;
  wick_status status =
      wick_etdump_open(model->session, (int64_t)(model->load_ms * 1e6), 0, &record, &error);
  for (size_t i = 0; status == WICK_OK && i < self->runs && i < MOST_RECORDED_RUNS; i++)
    status = wick_etdump_run(record, model->method->name, model->inputs.values, model->inputs.count,
                             &error);
  bool is_saved = succeeded(status, &error) && save_etdump(given->etdump, record, given);
  wick_etdump_close(record);
  return is_saved;
}

static bool publish(const profile *self, const arguments *given) {
  if (given->etdump && !record_etdump(self, given)) return false;
#ifdef WICK_HAS_JSON
  if (given->trace && !save_trace(self, given)) return false;
  if (given->wants_json) return print_as_json(self, given);
#endif
  return print_as_text(self, given);
}

static bool run_profile(const arguments *given) {
  if ((given->wants_json || given->trace) && !check_json_support()) return false;
  runner model;
  profile found = {.model = &model};
  bool is_done =
      runner_open(given, &model) && measure(&found, (size_t)given->runs) && publish(&found, given);
  free(found.steps);
  runner_close(&model);
  return is_done;
}

const command profile_command = {
    .name = "profile",
    .operands = "MODEL [INPUT...] [FLAG...]",
    .summary = "Time each step against the machine's limits",
    .details = "Inputs are given as for wick run. Without any, they are made up.",
    .example = "wick profile resnet18.pte --trace resnet18.json",
    .flag_groups = MODEL_FLAGS | OPS_FLAGS | IMAGE_FLAGS | TIMING_FLAGS | TRACE_FLAGS,
    .run = run_profile,
};
