#include "commands/stream.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "allocate.h"
#include "commands/output_folder.h"
#include "commands/step_log.h"
#include "commands/stream_inputs.h"
#include "report/messages.h"
#include "report/results.h"

typedef struct stream {
  const arguments *given;
  runner *model;
  stream_inputs roles;
  results told;
  npy_stack *stacks;  // for each output
  uint64_t index;     // of the frame
} stream;

static volatile sig_atomic_t ending_signal;

static void note_signal(int number) { ending_signal = number; }

// So that the files that are half written can be removed first.
static void defer_signal(int number) {
  struct sigaction old, action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
  if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
    sigaction(number, &action, NULL);
}

static double seconds(const stream *self, uint64_t samples) {
  return (double)samples / (double)self->roles.source.rate;
}

static void print_state(const stream *self) {
  for (size_t i = 0; i < self->model->method->input_count; i++) {
    if (self->roles.fed_by[i] != NO_OUTPUT)
      print_line("# output %zu is state, and feeds input %zu", self->roles.fed_by[i], i);
  }
}

static bool publish(const stream *self) {
  const frames *source = &self->roles.source;
#ifdef WICK_HAS_JSON
  if (self->given->wants_json) {
    json_t *entry =
        json_pack("{sI so so}", "frame", (json_int_t)self->index, "start",
                  source->rate ? json_real(seconds(self, source->start)) : json_null(), "end",
                  source->rate ? json_real(seconds(self, source->end)) : json_null());
    results_add_to_json(&self->told, entry);
    for (size_t i = 0; i < self->model->method->input_count; i++) {
      if (self->roles.fed_by[i] == NO_OUTPUT) continue;
      json_t *output = json_array_get(json_object_get(entry, "outputs"), self->roles.fed_by[i]);
      json_object_set_new(output, "feeds", json_integer((json_int_t)i));
    }
    return print_json_line("", entry, "\n");
  }
#endif
  if (self->index == 0) print_state(self);
  char *time = source->rate ? format_text("%9.3f %9.3f", seconds(self, source->start),
                                          seconds(self, source->end))
                            : format_text("%9" PRIu64, self->index);
  results_print_line(&self->told, time);
  free(time);
  return true;
}

static bool run_frame(stream *self) {
  const arguments *given = self->given;
  runner *model = self->model;
  char subject[32];
  snprintf(subject, sizeof subject, "frame %" PRIu64, self->index);
  report_subject = subject;
  bool is_done =
      (given->stops_at_nan ? step_log_run(model, given, NULL, NULL) : runner_run(model)) &&
      results_interpret(&self->told) &&
      (!given->output || output_folder_stack(model, self->roles.is_state, self->stacks, given)) &&
      publish(self);
  report_subject = NULL;
  return is_done;
}

static bool run_frames(stream *self) {
  runner *model = self->model;
  inputs_warn_of_unused_flags(&model->inputs, self->given);
  // main() reports a standard output that has failed.
  for (; !ending_signal && !ferror(stdout); self->index++) {
    if (!frames_read(&self->roles.source)) return false;
    if (self->roles.source.start == self->roles.source.end) return true;
    if (!run_frame(self)) return false;
    stream_inputs_advance(&self->roles, model);
  }
  return false;
}

static bool run_and_save(stream *self) {
  const arguments *given = self->given;
  if (!given->output) return run_frames(self);
  defer_signal(SIGINT);
  defer_signal(SIGTERM);
  path_list saved = {0};
  path_list_add(&saved, format_text("%s", given->output));
  bool is_done = run_frames(self) &&
                 output_folder_save(self->model, given->output, false, self->stacks, given) &&
                 output_folder_sweep(&saved, &(path_list){0}, given);
  path_list_free(&saved);
  return is_done;
}

bool stream_run(const arguments *given, runner *model, const labels *names) {
  REQUIRE(!given->dump && !given->text_count, "--stream does not go with --dump or --text");
  const wick_method *method = model->method = runner_find_method(model->model, given->method);
  if (!method) {
    runner_report_wrong_call(given, model->session);
    return false;
  }
  stream self = {given, model, .stacks = allocate_zeroed(method->output_count, sizeof(npy_stack))};
  bool is_done = stream_inputs_open(given, model, &self.roles);
  self.told = (results){.session = model->session,
                        .method = method,
                        .names = names,
                        .asked_top = (size_t)given->top,
                        .is_state = self.roles.is_state};
  is_done = is_done && run_and_save(&self);
  for (size_t i = 0; i < method->output_count; i++) wick_atomic_file_close(&self.stacks[i].file);
  free(self.stacks);
  results_free(&self.told);
  stream_inputs_free(&self.roles);
  if (ending_signal) {
    fflush(stdout);
    raise(ending_signal);
  }
  return is_done;
}
