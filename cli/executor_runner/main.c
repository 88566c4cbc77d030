// Takes the flags and the files of ExecuTorch's executor_runner, and logs the lines that scripts
// look for.
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "commands/runner.h"
#include "devtools/bundle.h"
#include "devtools/etdump.h"
#include "flags.h"
#include "host/queries.h"
#include "io/file.h"
#include "io/folder.h"
#include "io/save.h"
#include "print.h"
#include "report/describe.h"
#include "report/messages.h"

typedef struct executor {
  runner_flags flags;
  arguments given;  // the same, as the `wick` command takes them
  wick_source data;
  char *input_paths;  // which `given.inputs` point into
  runner model;
  wick_bundle bundle;
  const wick_test_case *test;  // NULL unless the model is a bundle
  wick_etdump *record;
  double start_ms;
} executor;

__attribute__((format(printf, 3, 4))) static void log_line(const executor *self, char level,
                                                           const char *format, ...) {
  char text[1024];
  va_list list;
  va_start(list, format);
  vsnprintf(text, sizeof text, format, list);
  va_end(list);
  wick_host_sanitize(text);
  int64_t micros = (int64_t)((now_ms() - self->start_ms) * 1e3), seconds = micros / 1000000;
  fprintf(stderr, "%c %02d:%02d:%02d.%06d wick-executor-runner] %s\n", level, (int)(seconds / 3600),
          (int)(seconds / 60 % 60), (int)(seconds % 60), (int)(micros % 1000000), text);
}

static void translate_flags(executor *self) {
  const runner_flags *flags = &self->flags;
  self->data.path = flags->data_path;
  self->input_paths = format_text("%s", flags->inputs);
  self->given =
      (arguments){.model = flags->model_path,
                  .inputs = (const char **)allocate_zeroed(strlen(flags->inputs), sizeof(char *)),
                  .data = &self->data,
                  .data_count = *flags->data_path != '\0',
                  .threads = flags->cpu_threads,
                  .maps_files = flags->mmap};
  char *rest = NULL;
  for (char *path = strtok_r(self->input_paths, ",", &rest); path;
       path = strtok_r(NULL, ",", &rest))
    self->given.inputs[self->given.input_count++] = path;
}

static bool open_model(executor *self) {
  runner *model = &self->model;
  const char *name = self->flags.method_name;
  wick_error error;
  if (!runner_load(&self->given, model)) return false;
  log_line(self, 'I', "Model file %s is loaded.", self->given.model);
  model->method =
      *name ? runner_find_method(model->model, name) : wick_model_method(model->model, 0);
  self->given.method = model->method ? model->method->name : name;
  if (!succeeded(wick_bundle_open(model->model, &self->bundle, &error), &error)) return false;
  bool takes_files = self->given.input_count > 0 && !self->bundle.is_bundle;
  if (!model->method || (takes_files && self->given.input_count != model->method->input_count)) {
    runner_report_wrong_call(&self->given, model->session);
    return false;
  }
  self->test = wick_bundle_find(&self->bundle, self->given.method, 0);
  REQUIRE(self->test || !self->bundle.is_bundle, "the bundle has no test case for %s",
          self->given.method);
  log_line(self, 'I', "Using method %s", self->given.method);
  log_line(self, 'I', "Model loaded in %f ms.", model->load_ms);
  model->inputs = inputs_make_up(model->method, false);
  return !*self->flags.etdump_path ||
         succeeded(wick_etdump_open(model->session, (int64_t)(model->load_ms * 1e6), 0,
                                    &self->record, &error),
                   &error);
}

// A file holds a tensor's bytes in its exported layout, or a scalar's.
static bool read_raw(const char *path, size_t index, wick_value *input) {
  int64_t count = 0;
  bool is_tensor = input->kind == WICK_KIND_TENSOR, is_bool = input->kind == WICK_KIND_BOOL;
  if (input->kind == WICK_KIND_NONE || input->kind == WICK_KIND_STRING) return true;
  if (is_tensor) in_memory_order(input, &count);
  size_t bytes = is_tensor ? (size_t)count * wick_dtype_size(input->dtype) : is_bool ? 1 : 8;
  if (bytes == 0) return true;
  file_contents file;
  if (!file_read(path, &file)) return false;
  void *to = is_tensor                         ? input->data
             : input->kind == WICK_KIND_DOUBLE ? (void *)&input->real
                                               : &input->integer;
  if (file.size == bytes && !is_bool) memcpy(to, file.bytes, bytes);
  if (is_bool) input->integer = file.bytes[0] != 0;
  free(file.bytes);
  REQUIRE(file.size == bytes, "%s has %zu bytes, but input %zu is %s and needs %zu", path,
          file.size, index, describe_value(input).text, bytes);
  return true;
}

static bool read_inputs(executor *self) {
  for (size_t i = 0; !self->test && i < self->given.input_count; i++) {
    if (!read_raw(self->given.inputs[i], i, &self->model.inputs.values[i])) return false;
  }
  return true;
}

static bool execute(const executor *self) {
  const wick_value *values = self->test ? self->test->inputs : self->model.inputs.values;
  size_t count = self->test ? self->test->input_count : self->model.inputs.count;
  wick_error error;
  const char *method = self->given.method;
  return succeeded(
      self->record ? wick_etdump_run(self->record, method, values, count, &error)
                   : wick_session_run(self->model.session, method, values, count, NULL, 0, &error),
      &error);
}

// Nothing in a raw file shows who wrote it, so one that would pass for an output is not removed.
static bool check_no_older_outputs(const executor *self, const file_to_save *files, size_t count) {
  const char *start = self->flags.output_file, *name = path_name(start);
  char *folder = name == start ? format_text(".") : format_text("%.*s", (int)(name - start), start);
  char *prefix = format_text("%s-", name);
  path_list entries;
  bool is_clear = folder_list(folder, &entries);
  for (size_t i = 0; is_clear && i < entries.count; i++) {
    const char *entry = path_name(entries.at[i]);
    is_clear = !is_numbered_name(entry, prefix, ".bin") ||
               !is_left_over(entries.at[i], files, count, &self->given) ||
               FAIL(
                   "%.*s%s would pass for an output of this run; remove it, or give another "
                   "--output_file",
                   (int)(name - start), start, entry);
  }
  path_list_free(&entries);
  free(prefix);
  free(folder);
  return is_clear;
}

static bool write_outputs(const executor *self) {
  size_t total = *self->flags.output_file ? self->model.method->output_count : 0, count = 0;
  file_to_save *files = allocate_zeroed(total, sizeof *files);
  for (size_t i = 0; i < total; i++) {
    const wick_value *output = wick_session_output(self->model.session, i);
    int64_t elements = 0;
    if (output->kind != WICK_KIND_TENSOR) continue;
    in_memory_order(output, &elements);
    files[count] =
        (file_to_save){format_text("%s-%zu.bin", self->flags.output_file, i), output->data,
                       (size_t)elements * wick_dtype_size(output->dtype), .values = NULL};
    log_line(self, 'I', "Writing output to file: %s", files[count++].path);
  }
  bool is_saved = (total == 0 || check_no_older_outputs(self, files, count)) &&
                  save_files(files, count, &self->given);
  for (size_t i = 0; i < count; i++) free((void *)files[i].path);
  free(files);
  return is_saved;
}

static bool write_etdump(const executor *self) {
  if (!self->record) return true;
  if (!save_etdump(self->flags.etdump_path, self->record, &self->given)) return false;
  log_line(self, 'I', "ETDump written to file '%s'.", self->flags.etdump_path);
  return true;
}

static bool judge_case(const executor *self) {
  wick_tolerance tolerance = {self->flags.bundleio_rtol, self->flags.bundleio_atol};
  wick_case_result result;
  wick_error error = {.message = "the case has no expected outputs"};
  bool passes =
      wick_case_verify(self->test, self->model.session, tolerance, &result, &error) == WICK_OK &&
      result.outputs_compared > 0;
  log_line(self, 'I', "=== Error stats for testset 0 ===");
  log_line(self, 'I', " mean_absolute_error: %f", result.mean_difference);
  log_line(self, 'I', " max_absolute_error:  %f", result.largest_difference);
  log_line(self, 'I', " mean_relative_error: %f", result.mean_relative_difference);
  log_line(self, 'I', " max_relative_error:  %f", result.largest_relative_difference);
  if (!passes)
    log_line(self, 'E', "%s (rtol=%f atol=%f)", error.message, tolerance.relative,
             tolerance.absolute);
  log_line(self, passes ? 'I' : 'E', "TEST: BundleIO index[0] Test_result: %s",
           passes ? "PASS" : "FAIL");
  return passes;
}

static bool serve(executor *self) {
  log_line(self, 'I', "Running in server mode; waiting for stdin triggers.");
  for (int c = getchar(); c != EOF; c = getchar()) {
    while (c != '\n' && c != EOF) c = getchar();
    if (!read_inputs(self) || !execute(self) || !write_outputs(self)) return false;
    log_line(self, 'I', "SERVER MODE DONE");
  }
  return write_etdump(self);
}

static bool run_and_print(executor *self) {
  uint64_t runs = self->flags.num_executions;
  double total_ms = 0;
  if (!read_inputs(self)) return false;
  for (uint64_t i = 1; i <= runs; i++) {
    double start = now_ms();
    if (!execute(self)) return false;
    double spent = now_ms() - start;
    total_ms += spent;
    log_line(self, 'I', "Iteration %" PRIu64 " of %" PRIu64 ": %f ms", i, runs, spent);
  }
  log_line(self, 'I', "Model executed successfully %" PRIu64 " time(s) in %f ms.", runs, total_ms);
  log_line(self, 'I', "%zu outputs: ", self->model.method->output_count);
  if (!write_outputs(self)) return false;
  for (size_t i = 0; i < self->model.method->output_count; i++) {
    const wick_value *output = wick_session_output(self->model.session, i);
    if (strcmp(self->flags.print_output, "all") == 0) print_all(i, output);
    if (strcmp(self->flags.print_output, "summary") == 0) print_summary(i, output);
  }
  REQUIRE(fflush(stdout) == 0 && !ferror(stdout), "cannot write to standard output");
  return write_etdump(self) && (!self->test || judge_case(self));
}

int main(int argc, char **argv) {
  signal(SIGXFSZ, SIG_IGN);  // so that a failed write is reported, and its file removed
  executor self = {.start_ms = now_ms()};
  if (!runner_flags_parse(argc, argv, &self.flags)) return EXIT_FAILURE;
  if (self.flags.help) {
    runner_flags_print_help();
    return EXIT_SUCCESS;
  }
  translate_flags(&self);
  bool is_done =
      open_model(&self) && (self.flags.server_mode ? serve(&self) : run_and_print(&self));
  wick_etdump_close(self.record);
  wick_bundle_close(&self.bundle);
  runner_close(&self.model);
  free((void *)self.given.inputs);
  free(self.input_paths);
  return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
