#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "commands/output_folder.h"
#include "commands/step_log.h"
#include "report/describe.h"
#include "report/messages.h"
#include "report/progress.h"
#include "report/ranking.h"

enum { DEFAULT_TOP = 5 };

typedef struct job {
  const arguments *given;
  runner model;
  batch runs;
  labels names;
  path_list saved, failed;  // the runs' output folders
  json_t *entries;          // NULL when the report is text
} job;

// A run's own folder, if there are many runs. Its name may come from an archive.
static char *folder_for(const char *folder, const char *name) {
  if (!folder || !name) return folder ? format_text("%s", folder) : NULL;
  bool is_special = strspn(name, ".") == strlen(name);
  char *path = format_text("%s/%s%s", folder, is_special ? "_" : "", name);
  for (char *slash = path + strlen(folder) + 1; (slash = strchr(slash, '/'));) *slash = '_';
  return path;
}

static bool check_folders_differ(const samples *list) {
  path_list folders = {0};
  for (size_t i = 0; i < list->count; i++)
    path_list_add(&folders, folder_for("", list->at[i].name));
  path_list_sort(&folders);
  bool differ = true;
  for (size_t i = 1; differ && i < folders.count; i++) {
    differ = strcmp(folders.at[i - 1], folders.at[i]) != 0 ||
             FAIL("two runs would write to the folder %s; rename their arrays", folders.at[i] + 1);
  }
  path_list_free(&folders);
  return differ;
}

static void publish(const job *self, const char *name, json_t *entry) {
  const arguments *given = self->given;
  const wick_value *scores = wick_session_output(self->model.session, 0);
  size_t top = given->top ? (size_t)given->top : given->labels ? DEFAULT_TOP : 0;
#ifdef WICK_HAS_JSON
  if (entry && top) json_object_set_new(entry, "top", ranking_as_json(scores, &self->names, top));
#endif
  if (name && !entry) print_line("%s:", name);
  for (size_t i = 0; i < self->model.method->output_count; i++) {
    const wick_value *output = wick_session_output(self->model.session, i);
#ifdef WICK_HAS_JSON
    if (entry) json_array_append_new(json_object_get(entry, "outputs"), value_as_json(output));
#endif
    if (entry || (name && top)) continue;
    print_line("output %zu: %s", i, describe_value(output).text);
    if (output->kind == WICK_KIND_TENSOR) print_line("  %s", describe_elements(output).text);
  }
  if (top && !entry) ranking_print(scores, &self->names, top);
}

// Whatever can be refused comes before an output is written or printed.
static bool run_one(job *self, size_t index, const char *name, json_t *entry) {
  const arguments *given = self->given;
  runner *model = &self->model;
  char *dump = folder_for(given->dump, name), *output = folder_for(given->output, name);
  bool ranks = given->labels || given->top;
  bool is_done =
      batch_read(&self->runs, index, &model->inputs) &&
      (dump || given->stops_at_nan ? step_log_run(model, given, dump, entry) : runner_run(model)) &&
      (!ranks || ranking_check(wick_session_output(model->session, 0), &self->names)) &&
      (!output || output_folder_save(model, output, name != NULL, given));
  if (output) path_list_add(is_done ? &self->saved : &self->failed, format_text("%s", output));
  if (is_done) publish(self, name, entry);
  free(dump);
  free(output);
  inputs_free(&model->inputs);
  return is_done;
}

// Each run starts as if it were the only one, and one that fails does not stop the others.
static size_t run_all(job *self) {
  const samples *list = self->runs.names;
  size_t failures = 0;
  for (size_t i = 0; i < self->runs.run_count; i++) {
    const char *name = list ? list->at[i].name : NULL;
    json_t *entry = NULL;
#ifdef WICK_HAS_JSON
    if (self->entries) {
      entry = json_pack("{so s[] s[] sn sn}", "name", text_as_json(name), "outputs", "dumped",
                        "top", "first_nan");
      json_array_append_new(self->entries, entry);
    }
#endif
    if (list) progress_show(i, list->count);
    if (i > 0) wick_session_reset(self->model.session);
    wick_session_seed(self->model.session, self->given->seed);
    report_subject = name;
    bool is_done = run_one(self, i, name, entry);
    report_subject = NULL;
    failures += !is_done;
#ifdef WICK_HAS_JSON
    if (entry) json_object_set_new(entry, "passed", json_boolean(is_done));
#endif
  }
  progress_hide();
  return failures;
}

static bool run_and_report(job *self) {
  const arguments *given = self->given;
  bool writes = given->output || given->dump;
  if (self->runs.names && writes && !check_folders_differ(self->runs.names)) return false;
#ifdef WICK_HAS_JSON
  if (given->wants_json) self->entries = json_array();
#endif
  size_t failures = run_all(self);
  path_list_sort(&self->saved);
  path_list_sort(&self->failed);
  // A command that has saved nothing leaves the folder as the last one did.
  bool is_swept = self->saved.count == 0 || output_folder_sweep(&self->saved, &self->failed, given);
#ifdef WICK_HAS_JSON
  if (self->entries &&
      !print_json(json_pack("{so so so}", "model", sanitized_json_string(given->model), "method",
                            sanitized_json_string(given->method), "runs", self->entries)))
    return false;
#endif
  if (failures && self->runs.names)
    report("%zu of %zu runs failed", failures, self->runs.run_count);
  return failures == 0 && is_swept;
}

static bool run(const arguments *given) {
  if (given->wants_json && !check_json_support()) return false;
  if (given->dump && !step_log_check_folder(given->dump)) return false;
  job self = {.given = given};
  bool is_done =
      runner_load(given, &self.model) && runner_find_runs(given, &self.model, &self.runs) &&
      (!given->labels || labels_read(given->labels, &self.names)) && run_and_report(&self);
  path_list_free(&self.saved);
  path_list_free(&self.failed);
  labels_free(&self.names);
  batch_close(&self.runs);
  runner_close(&self.model);
  return is_done;
}

const command run_command = {
    .name = "run",
    .operands = "MODEL [INPUT...] [FLAG...]",
    .summary = "Run a model and print its outputs",
    .details =
        "An INPUT is a .npy, PNG, JPEG or WAV file, or a scalar such as 3, 0.5 or true. A folder,\n"
        "an .npz or a safetensors file gives one for each of many runs, and FILE:NAME one array.\n"
        "A text model takes --text in their place.",
    .example = "wick run resnet18.pte cat.jpg --preset imagenet --labels labels.txt --top 5",
    .flag_groups = MODEL_FLAGS | OPS_FLAGS | IMAGE_FLAGS | OUTPUT_FLAGS,
    .run = run,
};
