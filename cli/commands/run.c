#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "commands/output_folder.h"
#include "commands/step_log.h"
#include "commands/stream.h"
#include "report/messages.h"
#include "report/progress.h"
#include "report/results.h"

typedef struct job {
  const arguments *given;
  runner model;
  batch runs;
  labels names;
  results told;
  path_list saved, failed;  // the runs' output folders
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

static void publish_letterboxes(const inputs *read, json_t *entry) {
  for (size_t i = 0; i < read->count; i++) {
    const letterbox *box = &read->letterboxes[i];
    if (box->scale == 0) continue;
    if (!entry)
      print_line("input %zu: letterbox with scale %g, left %" PRId64 ", top %" PRId64, i,
                 box->scale, box->left, box->top);
#ifdef WICK_HAS_JSON
    if (entry)
      json_array_append_new(
          json_object_get(entry, "letterbox"),
          json_pack("{sI sf sI sI sI sI}", "input", (json_int_t)i, "scale", box->scale, "left",
                    (json_int_t)box->left, "top", (json_int_t)box->top, "width",
                    (json_int_t)box->source.width, "height", (json_int_t)box->source.height));
#endif
  }
}

static void publish(const job *self, const char *name, json_t *entry) {
  if (name && !entry) print_line("%s:", name);
  publish_letterboxes(&self->model.inputs, entry);
  if (!entry) results_print(&self->told, name != NULL);
#ifdef WICK_HAS_JSON
  if (entry) results_add_to_json(&self->told, entry);
#endif
}

// Whatever can be refused comes before an output is written or printed.
static bool run_one(job *self, size_t index, const char *name, json_t *entry) {
  const arguments *given = self->given;
  runner *model = &self->model;
  char *dump = folder_for(given->dump, name), *output = folder_for(given->output, name);
  bool is_done =
      batch_read(&self->runs, index, &model->inputs) &&
      (dump || given->stops_at_nan ? step_log_run(model, given, dump, entry) : runner_run(model)) &&
      results_interpret(&self->told) &&
      (!output || output_folder_save(model, output, name != NULL, NULL, given));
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
    if (self->given->wants_json)
      entry = json_pack("{so s[] s[] s[] sn sn}", "name", text_as_json(name), "letterbox",
                        "outputs", "dumped", "top", "first_nan");
#endif
    if (list) progress_show(i, list->count);
    if (i > 0) wick_session_reset(self->model.session);
    wick_session_seed(self->model.session, self->given->seed);
    report_subject = name;
    bool is_done = run_one(self, i, name, entry);
    report_subject = NULL;
#ifdef WICK_HAS_JSON
    // Run by run, so that a batch's values are never all in memory.
    if (entry) {
      json_object_set_new(entry, "passed", json_boolean(is_done));
      is_done &= print_json_line("  ", entry, i + 1 < self->runs.run_count ? ",\n" : "\n]}\n");
    }
#endif
    failures += !is_done;
  }
  progress_hide();
  return failures;
}

static bool run_and_report(job *self) {
  const arguments *given = self->given;
  bool writes = given->output || given->dump;
  if (self->runs.names && writes && !check_folders_differ(self->runs.names)) return false;
#ifdef WICK_HAS_JSON
  if (given->wants_json &&
      !(print_json_line("{\"model\": ", sanitized_json_string(given->model), ", ") &&
        print_json_line("\"method\": ", sanitized_json_string(given->method), ", \"runs\": [\n")))
    return false;
#endif
  self->told = (results){.session = self->model.session,
                         .method = self->model.method,
                         .names = &self->names,
                         .asked_top = (size_t)given->top};
  size_t failures = run_all(self);
  path_list_sort(&self->saved);
  path_list_sort(&self->failed);
  // A command that has saved nothing leaves the folder as the last one did.
  bool is_swept = self->saved.count == 0 || output_folder_sweep(&self->saved, &self->failed, given);
  if (failures && self->runs.names)
    report("%zu of %zu runs failed", failures, self->runs.run_count);
  return failures == 0 && is_swept;
}

static bool run(const arguments *given) {
  if (given->wants_json && !check_json_support()) return false;
  if (given->dump && !step_log_check_folder(given->dump)) return false;
  job self = {.given = given};
  bool is_done =
      runner_load(given, &self.model) &&
      (!given->labels || labels_read(given->labels, &self.names)) &&
      (given->streams ? stream_run(given, &self.model, &self.names)
                      : runner_find_runs(given, &self.model, &self.runs) && run_and_report(&self));
  path_list_free(&self.saved);
  path_list_free(&self.failed);
  results_free(&self.told);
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
        "A text model takes --text in their place. With --stream, give the recording and whatever\n"
        "inputs are not state.",
    .example = "wick run resnet18.pte cat.jpg --preset imagenet --labels labels.txt --top 5",
    .flag_groups = MODEL_FLAGS | OPS_FLAGS | IMAGE_FLAGS | OUTPUT_FLAGS,
    .run = run,
};
