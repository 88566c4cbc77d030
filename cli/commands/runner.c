#include "commands/runner.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "allocate.h"
#include "host/queries.h"
#include "report/messages.h"

double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

wick_options runner_options(const arguments *given) {
  return (wick_options){.size = sizeof(wick_options),
                        .threads = (size_t)given->threads,
                        .data = given->data,
                        .data_count = given->data_count,
                        .flags = (given->skips_passes ? WICK_NO_OPTIMIZE : 0) |
                                 (given->maps_files ? WICK_MMAP : 0) |
                                 (given->is_half_precision ? WICK_HALF_PRECISION : 0),
                        .op_lists = given->op_lists,
                        .cpu = given->cpu,
                        .gpu = given->gpu,
                        .memory_limit = (size_t)given->memory_limit_mib << 20};
}

wick_status runner_try_load(const arguments *given, runner *self, wick_error *error) {
  *self = (runner){0};
  wick_source source = {.path = given->model};
  wick_options options = runner_options(given);
  double start = now_ms();
  wick_status status =
      given->pipeline ? wick_pipeline_load(given->pipeline, &source, &options, &self->model, error)
                      : wick_model_load(&source, &options, &self->model, error);
  if (status == WICK_OK) status = wick_session_open(self->model, &options, &self->session, error);
  self->load_ms = now_ms() - start;
  wick_session_seed(self->session, given->seed);
  return status;
}

bool runner_load(const arguments *given, runner *self) {
  wick_error error;
  return succeeded(runner_try_load(given, self, &error), &error);
}

const wick_method *runner_find_method(const wick_model *model, const char *name) {
  for (size_t i = 0;; i++) {
    const wick_method *method = wick_model_method(model, i);
    if (!method || strcmp(method->name, name) == 0)
      return method && !method->refusal ? method : NULL;
  }
}

const wick_error *runner_refusal(const wick_model *model) {
  const wick_method *method = NULL;
  for (size_t i = 0; (method = wick_model_method(model, i)); i++) {
    if (method->refusal) return method->refusal;
  }
  return NULL;
}

void runner_report_wrong_call(const arguments *given, wick_session *session) {
  wick_value *blanks = allocate_zeroed(given->input_count, sizeof *blanks);
  wick_error error;
  succeeded(wick_session_run(session, given->method, blanks, given->input_count, NULL, 0, &error),
            &error);
  free(blanks);
}

bool runner_find_runs(const arguments *given, runner *self, batch *runs) {
  self->method = runner_find_method(self->model, given->method);
  if (self->method && batch_fits(given, self->method))
    return batch_open(given, self->model, runner_options(given), self->method, runs);
  runner_report_wrong_call(given, self->session);
  return false;
}

// A session takes no memory for a dynamic input until it is given one.
bool runner_may_make_up_inputs(const arguments *given, const wick_method *method) {
  double mib = 0;
  for (const wick_value *x = method->inputs; x < method->inputs + method->input_count; x++) {
    double bytes = x->kind == WICK_KIND_TENSOR ? (double)wick_dtype_size(x->dtype) : 0;
    for (size_t d = 0; d < x->rank; d++) bytes *= (double)x->sizes[d];
    mib += bytes / (1 << 20);
  }
  REQUIRE(!given->memory_limit_mib || mib <= (double)given->memory_limit_mib,
          "inputs of %.1f MiB would have to be made up, which is above --memory-limit", mib);
  return true;
}

bool runner_open(const arguments *given, runner *out) {
  if (!runner_load(given, out)) return false;
  out->method = runner_find_method(out->model, given->method);
  if (out->method && given->input_count == 0 && given->text_count == 0 &&
      out->method->input_count > 0) {
    if (!runner_may_make_up_inputs(given, out->method)) return false;
    out->inputs = inputs_make_up(out->method, true);
    out->has_made_up_inputs = true;
    return true;
  }
  batch runs = {0};
  bool is_read = runner_find_runs(given, out, &runs) &&
                 (runs.run_count == 1 ||
                  FAIL("the inputs are for %zu runs, but only wick run takes more than one",
                       runs.run_count)) &&
                 batch_read(&runs, 0, &out->inputs);
  batch_close(&runs);
  return is_read;
}

static bool check_run(const runner *self, wick_status status, const wick_error *error) {
  bool may_blame_inputs = self->has_made_up_inputs && status == WICK_BAD_ARGUMENT;
  REQUIRE(status == WICK_OK, "%s%s", error->message,
          may_blame_inputs ? "; the inputs were made up, so give real ones" : "");
  return true;
}

static bool have_same_files(const wick_model *a, const wick_model *b) {
  uint64_t digests[2];
  for (size_t i = 0; wick_host_digest(a, i, &digests[0]); i++) {
    if (!wick_host_digest(b, i, &digests[1]) || digests[0] != digests[1]) return false;
  }
  return true;
}

bool runner_open_on_cpu(arguments *flags, const runner *first, runner *out) {
  if (flags->gpu) flags->pipeline = NULL;  // whose passes are the GPU's
  flags->gpu = NULL;
  if (!runner_load(flags, out)) return false;
  REQUIRE(have_same_files(first->model, out->model), "%s changed between its two loads",
          flags->model);
  out->method = runner_find_method(out->model, flags->method);
  if (!out->method) {
    runner_report_wrong_call(flags, out->session);
    return false;
  }
  out->inputs = first->inputs;
  out->has_made_up_inputs = first->has_made_up_inputs;
  return true;
}

bool runner_run(const runner *self) {
  wick_error error;
  return check_run(self,
                   wick_session_run(self->session, self->method->name, self->inputs.values,
                                    self->inputs.count, NULL, 0, &error),
                   &error);
}

bool runner_watch(const runner *self, wick_result_watcher *watcher, void *context) {
  wick_error error;
  return check_run(self,
                   wick_tools_watch(self->session, self->method->name, self->inputs.values,
                                    self->inputs.count, watcher, context, &error),
                   &error);
}

void runner_close(runner *self) {
  inputs_free(&self->inputs);
  wick_session_close(self->session);
  wick_model_close(self->model);
}
