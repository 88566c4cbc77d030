#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "allocate.h"
#include "commands/command.h"
#include "commands/runner.h"
#include "gpu.h"
#include "host/queries.h"
#include "report/describe.h"
#include "report/json.h"
#include "report/messages.h"

enum { LEAST_RUNS = 10, BUDGET_MS = 1000 };

typedef struct measurements {
  double first_result_ms;  // loading and the first run, without reading the inputs
  double *run_ms;          // the runs after the first, sorted
  size_t runs;
  uint64_t peak_bytes;
} measurements;

// On Linux, getrusage would also count the memory of the process that started this one.
static uint64_t peak_resident_bytes(void) {
  static const char field[] = "VmHWM:";
  uint64_t kibibytes = 0;
  FILE *status = fopen("/proc/self/status", "r");
  for (char line[256]; status && fgets(line, sizeof line, status);) {
    if (strncmp(line, field, strlen(field)) == 0)
      kibibytes = strtoull(line + strlen(field), NULL, 10);
  }
  if (status) fclose(status);
  struct rusage usage;
  if (kibibytes || getrusage(RUSAGE_SELF, &usage) != 0) return kibibytes * 1024;
#ifdef __APPLE__
  return (uint64_t)usage.ru_maxrss;
#else
  return (uint64_t)usage.ru_maxrss * 1024;
#endif
}

static bool time_run(const runner *model, double *ms) {
  double start = now_ms();
  bool has_run = runner_run(model);
  *ms = now_ms() - start;
  return has_run;
}

static int compare_times(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static bool measure(const runner *model, size_t asked_runs, measurements *out) {
  if (!time_run(model, &out->first_result_ms)) return false;
  out->first_result_ms += model->load_ms;
  out->peak_bytes = peak_resident_bytes();  // later runs take no more, but their timings would
  size_t most = asked_runs ? asked_runs : MAX_RUNS, least = asked_runs ? asked_runs : LEAST_RUNS;
  out->run_ms = allocate_zeroed(most, sizeof(double));
  double deadline = now_ms() + BUDGET_MS;
  while (out->runs < least || (out->runs < most && now_ms() < deadline)) {
    if (!time_run(model, &out->run_ms[out->runs++])) return false;
  }
  qsort(out->run_ms, out->runs, sizeof(double), compare_times);
  return true;
}

// Interpolates between neighbours, as NumPy does.
static double percentile(const measurements *times, double percent) {
  double position = percent / 100 * (double)(times->runs - 1);
  double below = times->run_ms[(size_t)position], above = times->run_ms[(size_t)ceil(position)];
  return below + (above - below) * (position - floor(position));
}

static void print_as_text(const runner *model, const measurements *times, const arguments *given) {
  size_t threads = wick_session_threads(model->session);
  print_line("%s: %s on %zu thread%s, %s, %s inputs", given->model, given->method, threads,
             plural(threads), device_name(given, model->model),
             model->has_made_up_inputs ? "made-up" : "given");
  print_line("load          %.4f ms", model->load_ms);
  print_line("first result  %.4f ms", times->first_result_ms);
  print_line("median        %.4f ms of %zu run%s", percentile(times, 50), times->runs,
             plural(times->runs));
  print_line("spread        %.4f to %.4f ms (10th to 90th percentile)", percentile(times, 10),
             percentile(times, 90));
  print_line("peak memory   %s", describe_bytes(times->peak_bytes).text);
}

#ifdef WICK_HAS_JSON
static json_t *as_json(const runner *model, const measurements *times, const arguments *given) {
  json_t *object = json_object();
  const struct {
    const char *key;
    json_t *value;
  } fields[] = {
      {"model", sanitized_json_string(given->model)},
      {"method", sanitized_json_string(given->method)},
      {"threads", json_integer((json_int_t)wick_session_threads(model->session))},
      {"isa", json_string(wick_model_cpu(model->model))},
      {"gpu", text_as_json(given->gpu ? device_name(given, model->model) : NULL)},
      {"optimized", json_boolean(!given->skips_passes)},
      {"precision", json_string(given->is_half_precision ? "half" : "exact")},
      {"made_up_inputs", json_boolean(model->has_made_up_inputs)},
      {"load_ms", json_real(model->load_ms)},
      {"first_result_ms", json_real(times->first_result_ms)},
      {"runs", json_integer((json_int_t)times->runs)},
      {"min_ms", json_real(percentile(times, 0))},
      {"p10_ms", json_real(percentile(times, 10))},
      {"median_ms", json_real(percentile(times, 50))},
      {"p90_ms", json_real(percentile(times, 90))},
      {"max_ms", json_real(percentile(times, 100))},
      {"peak_memory_bytes", json_integer((json_int_t)times->peak_bytes)},
  };
  for (size_t i = 0; i < COUNT_OF(fields); i++) {
    json_object_set_new(object, fields[i].key, fields[i].value);
  }
  return object;
}
#endif

// What was asked for comes first, and with a GPU the CPU follows.
static bool print(const runner *models, const measurements *times, const arguments *ways) {
  double gain = ways->gpu ? percentile(&times[1], 50) / percentile(&times[0], 50) : 0;
#ifdef WICK_HAS_JSON
  if (ways->wants_json) {
    json_t *object = as_json(models, times, ways);
    if (ways->gpu)
      json_object_update_new(object,
                             json_pack("{so so}", "cpu", as_json(&models[1], &times[1], &ways[1]),
                                       "speed_over_cpu", real_as_json(gain)));
    return print_json(object);
  }
#endif
  print_as_text(models, times, ways);
  if (!ways->gpu) return true;
  print_as_text(&models[1], &times[1], &ways[1]);
  print_line("the GPU is %.3g times as fast as the CPU, with transfers counted", gain);
  return true;
}

static bool bench(const arguments *given) {
  if (given->wants_json && !check_json_support()) return false;
  arguments ways[] = {*given, *given};
  runner models[2] = {{0}};
  measurements times[2] = {{0}};
  bool is_done = runner_open(given, models) && measure(models, (size_t)given->runs, times);
  if (is_done && given->gpu)
    is_done = runner_open_on_cpu(&ways[1], models, &models[1]) &&
              measure(&models[1], (size_t)given->runs, &times[1]);
  is_done = is_done && print(models, times, ways);
  models[1].inputs = (inputs){0};
  for (size_t i = 0; i < COUNT_OF(models); i++) {
    free(times[i].run_ms);
    runner_close(&models[i]);
  }
  return is_done;
}

const command bench_command = {
    .name = "bench",
    .operands = "MODEL [INPUT...] [FLAG...]",
    .summary = "Time a model and measure its memory",
    .details = "Inputs are given as for wick run, or made up. A GPU is compared with the CPU.",
    .example = "wick bench resnet18.pte --threads 2 --json",
    .flag_groups = MODEL_FLAGS | OPS_FLAGS | IMAGE_FLAGS | TIMING_FLAGS,
    .run = bench,
};
