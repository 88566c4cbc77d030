#include <stdio.h>

#include "commands/command.h"
#include "commands/runner.h"
#include "devtools/bundle.h"
#include "devtools/diagnose.h"
#include "report/json.h"
#include "report/messages.h"

typedef struct tally {
  size_t cases, failures, problems;
  json_t *json_cases, *json_problems, *json_warnings;  // NULL when the report is text
} tally;

static void print_case(const wick_test_case *test, const wick_case_result *result,
                       const char *failure) {
  if (failure) {
    print_line("%s case %zu: failed: %s", test->method, test->index, failure);
  } else if (result->outputs_compared == 0) {
    print_line("%s case %zu: ran, and has no outputs to compare", test->method, test->index);
  } else {
    print_line("%s case %zu: passed, largest difference %.3g", test->method, test->index,
               result->largest_difference);
  }
}

static void run_case(const wick_test_case *test, wick_session *session, const arguments *given,
                     tally *self) {
  wick_case_result result = {0};
  wick_error error;
  wick_status status =
      wick_session_run(session, test->method, test->inputs, test->input_count, NULL, 0, &error);
  if (status == WICK_OK)
    status = wick_case_verify(test, session, (wick_tolerance){given->rtol, given->atol}, &result,
                              &error);
  self->cases++;
  self->failures += status != WICK_OK;
  const char *failure = status == WICK_OK ? NULL : error.message;
  if (!self->json_cases) print_case(test, &result, failure);
#ifdef WICK_HAS_JSON
  if (!self->json_cases) return;
  json_array_append_new(
      self->json_cases,
      json_pack("{so sI sI sf so}", "method", sanitized_json_string(test->method), "case",
                (json_int_t)test->index, "outputs_compared", (json_int_t)result.outputs_compared,
                "largest_difference", result.largest_difference, "failure", text_as_json(failure)));
#endif
}

static void note(json_t *list, const char *label, const char *problem, const char *remedy) {
  if (!list) {
    print_line("%s %s", label, problem);
    print_line("   remedy: %s", remedy);
  }
#ifdef WICK_HAS_JSON
  if (list)
    json_array_append_new(
        list, json_pack("{so ss}", "problem", sanitized_json_string(problem), "remedy", remedy));
#endif
}

static void note_problem(void *context, const char *problem, const char *remedy) {
  tally *self = context;
  char label[24];
  snprintf(label, sizeof label, "%zu.", ++self->problems);
  note(self->json_problems, label, problem, remedy);
}

static void note_warning(void *context, const char *problem, const char *remedy) {
  note(((tally *)context)->json_warnings, "warning:", problem, remedy);
}

// `refusal` is why the model did not load, or NULL.
static bool print_verdict(const tally *results, const char *refusal, const arguments *given) {
#ifdef WICK_HAS_JSON
  if (given->wants_json) {
    return print_json(
        json_pack("{so sb so sO sO sf sf sO}", "model", sanitized_json_string(given->model),
                  "passed", !refusal && results->failures == 0, "refusal", text_as_json(refusal),
                  "problems", results->json_problems, "warnings", results->json_warnings, "rtol",
                  given->rtol, "atol", given->atol, "cases", results->json_cases));
  }
#endif
  if (refusal) return true;
  if (results->cases == 0) print_line("%s loads, and holds no test cases", given->model);
  if (results->cases > 0 && results->failures == 0)
    print_line("%s: %zu test case%s passed", given->model, results->cases, plural(results->cases));
  return true;
}

static bool run_cases(const runner *model, const arguments *given, tally *results) {
  wick_tools_warnings(model->model, note_warning, results);
  wick_bundle bundle;
  wick_error error;
  wick_status status = wick_bundle_open(model->model, &bundle, &error);
  for (size_t i = 0; i < bundle.case_count; i++)
    run_case(&bundle.cases[i], model->session, given, results);
  wick_bundle_close(&bundle);
  REQUIRE(status == WICK_OK, "%s: %s", given->model, error.message);
  if (!print_verdict(results, NULL, given)) return false;
  REQUIRE(results->failures == 0, "%s: %zu of %zu test case%s failed", given->model,
          results->failures, results->cases, plural(results->cases));
  return true;
}

static bool explain_refusal(const char *refusal, const arguments *given, tally *results) {
  wick_options options = runner_options(given);
  wick_tools_problems(&(wick_source){.path = given->model}, &options, note_problem, results);
  print_verdict(results, refusal, given);
  fflush(stdout);
  return FAIL("%s", refusal);
}

static bool check(const arguments *given) {
  if (given->wants_json && !check_json_support()) return false;
  tally results = {0};
#ifdef WICK_HAS_JSON
  if (given->wants_json)
    results = (tally){
        .json_cases = json_array(), .json_problems = json_array(), .json_warnings = json_array()};
#endif
  runner model;
  wick_error error;
  const wick_error *refusal =
      runner_try_load(given, &model, &error) == WICK_OK ? runner_refusal(model.model) : &error;
  bool is_done = refusal ? explain_refusal(refusal->message, given, &results)
                         : run_cases(&model, given, &results);
  runner_close(&model);
#ifdef WICK_HAS_JSON
  json_decref(results.json_cases);
  json_decref(results.json_problems);
  json_decref(results.json_warnings);
#endif
  return is_done;
}

const command check_command = {
    .name = "check",
    .operands = "MODEL [FLAG...]",
    .summary = "List what keeps a model from running, and run a bundle's test cases",
    .details = "The exit status is 1 if the model is refused or a case fails.",
    .example = "wick check resnet18.bpte --rtol 1e-4 --atol 1e-4",
    .flag_groups = LOAD_FLAGS | OPS_FLAGS | CHECK_FLAGS,
    .run = check,
};
