#include "commands/step_log.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "devtools/watch.h"
#include "io/folder.h"
#include "io/save.h"
#include "report/describe.h"
#include "report/messages.h"

typedef struct step_log {
  const arguments *given;
  const char *folder;
  json_t *entry;
  bool has_failed;
} step_log;

bool step_log_check_folder(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) return true;
  path_list entries;
  if (!folder_list(path, &entries)) return false;
  bool is_empty = entries.count == 0;
  path_list_free(&entries);
  return is_empty || FAIL("the folder %s is not empty; give --dump a new one", path);
}

// The row-major index of the first, or -1.
static int64_t find_nan(const wick_value *tensor) {
  if (tensor->kind != WICK_KIND_TENSOR) return -1;
  if (!dtype_is_float(tensor->dtype) && !dtype_is_complex(tensor->dtype)) return -1;
  reals values = reals_of(tensor);
  size_t at = 0;
  while (at < values.count && !isnan(values.at[at])) at++;
  free(values.at);
  return at < values.count ? (int64_t)(at / values.per_element) : -1;
}

static bool dump_result(const step_log *self, const wick_result *result) {
  const char *scope = strstr(result->step.op, "::");
  char *name = format_text("%05zu_%.100s_%d", result->step_number,
                           scope ? scope + 2 : result->step.op, result->output);
  for (char *c = name; *c; c++) *c = isalnum((unsigned char)*c) ? *c : '_';
  char *path = format_text("%s/%s.npy", self->folder, name);
  bool is_saved = save_tensor(path, &result->tensor, self->given);
  if (is_saved && !self->entry)
    print_line("%s: %s from %s", path, describe_value(&result->tensor).text,
               describe_step(&result->step).text);
#ifdef WICK_HAS_JSON
  if (is_saved && self->entry) {
    json_t *step = result_as_json(result);
    json_object_set_new(step, "file", sanitized_json_string(path));
    json_array_append_new(json_object_get(self->entry, "dumped"), step);
  }
#endif
  free(path);
  free(name);
  return is_saved;
}

static bool check_result(const step_log *self, const wick_result *result) {
  int64_t at = find_nan(&result->tensor);
  if (at < 0) return true;
#ifdef WICK_HAS_JSON
  if (self->entry) json_object_set_new(self->entry, "first_nan", result_as_json(result));
#endif
  bool is_fused = result->step.fused_count > 0 && !self->given->skips_passes;
  return FAIL("step %zu, %s, makes the first NaN: element %lld of %s%s", result->step_number,
              describe_step(&result->step).text, (long long)at,
              describe_value(&result->tensor).text,
              is_fused ? "; --no-optimize tells which of its operators" : "");
}

static bool watch_result(void *context, const wick_result *result) {
  step_log *self = context;
  if (result->output < 0) return true;
  self->has_failed = (self->folder && !dump_result(self, result)) ||
                     (self->given->stops_at_nan && !check_result(self, result));
  return !self->has_failed;
}

bool step_log_run(const runner *model, const arguments *given, const char *folder, json_t *entry) {
  for (size_t i = 0; given->stops_at_nan && i < model->inputs.count; i++) {
    int64_t at = find_nan(&model->inputs.values[i]);
    REQUIRE(at < 0, "input %zu has a NaN already, at element %lld", i, (long long)at);
  }
  step_log self = {given, folder, entry, false};
  return (!folder || make_folders(folder)) && runner_watch(model, watch_result, &self) &&
         !self.has_failed;
}
