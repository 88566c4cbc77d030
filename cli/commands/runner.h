// A model, a session and a method's inputs: what every command that runs a model starts with.
#ifndef WICK_CLI_RUNNER_H
#define WICK_CLI_RUNNER_H

#include "devtools/watch.h"
#include "io/batch.h"
#include "report/json.h"

typedef struct runner {
  wick_model *model;
  wick_session *session;
  const wick_method *method;
  inputs inputs;
  bool has_made_up_inputs;
  double load_ms;  // to load the model and open the session
} runner;

wick_options runner_options(const arguments *given);

// Call `runner_close` after a failure too. The first two stop at the model and the session, and
// `runner_open` also reads one run's inputs, or makes them up if none are given.
wick_status runner_try_load(const arguments *given, runner *self, wick_error *error);
bool runner_load(const arguments *given, runner *self);
bool runner_open(const arguments *given, runner *out);

// Loads the model of `first` again, and takes any GPU out of `flags`. The inputs stay those of
// `first`, since they may have come through a pipe: clear them before `runner_close`.
bool runner_open_on_cpu(arguments *flags, const runner *first, runner *out);

// Sets the method of a loaded model. `runs` starts as zeros.
bool runner_find_runs(const arguments *given, runner *self, batch *runs);

// Refuses inputs that, at their exported sizes, would be above --memory-limit.
bool runner_may_make_up_inputs(const arguments *given, const wick_method *method);

bool runner_run(const runner *self);
bool runner_watch(const runner *self, wick_result_watcher *watcher, void *context);
void runner_close(runner *self);

// NULL if there is none of that name that can run.
const wick_method *runner_find_method(const wick_model *model, const char *name);

// That of the first method that cannot run, or NULL.
const wick_error *runner_refusal(const wick_model *model);

// Has the core refuse a wrong method or input count, so that it is worded in one place.
void runner_report_wrong_call(const arguments *given, wick_session *session);

// A clock that never goes back.
double now_ms(void);

#endif
