#include "flags.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "allocate.h"
#include "report/messages.h"

enum {
  MODEL_PATH,
  DATA_PATH,
  METHOD_NAME,
  INPUTS,
  OUTPUT_FILE,
  PRINT_OUTPUT,
  NUM_EXECUTIONS,
  CPU_THREADS,
  ETDUMP_PATH,
  RTOL,
  ATOL,
  SERVER_MODE,
  MMAP,
  HELP,
  FLAG_COUNT
};

static const struct {
  const char *name, *usual, *help;
} known[FLAG_COUNT] = {
    [MODEL_PATH] = {"model_path", "model.pte", "the .pte file, or a .bpte bundle"},
    [DATA_PATH] = {"data_path", "", "a .ptd file of external weights"},
    [METHOD_NAME] = {"method_name", "", "the method to run, if not the first"},
    [INPUTS] = {"inputs", "", "raw files, with commas between; without them, tensors are ones"},
    [OUTPUT_FILE] = {"output_file", "", "write each tensor output, raw, to NAME-0.bin and so on"},
    [PRINT_OUTPUT] = {"print_output", "summary", "none, summary or all"},
    [NUM_EXECUTIONS] = {"num_executions", "1", "how often to run"},
    [CPU_THREADS] = {"cpu_threads", "-1", "threads to run on; -1 is one for each CPU"},
    [ETDUMP_PATH] = {"etdump_path", "", "write an ETDump of the runs"},
    [RTOL] = {"bundleio_rtol", "0.01", "the relative tolerance for a bundle's first case"},
    [ATOL] = {"bundleio_atol", "0.01", "and the absolute one"},
    [SERVER_MODE] = {"server_mode", "false", "read the inputs and run once for each line of input"},
    [MMAP] = {"mmap", "false", "map the model's files, which must then not be written"},
    [HELP] = {"help", "false", "print this text"},
};

void runner_flags_print_help(void) {
  puts(
      "Usage: wick-executor-runner [FLAG...]\n\nRuns a model as ExecuTorch's executor_runner "
      "does.\n\nFlags:");
  for (int id = 0; id < FLAG_COUNT; id++) {
    bool shows = *known[id].usual && id < SERVER_MODE;
    printf("  --%-16s %s%s%s%s\n", known[id].name, known[id].help, shows ? " (default: " : "",
           shows ? known[id].usual : "", shows ? ")" : "");
  }
}

// A dash may stand for an underscore.
static int find_flag(const char *word, size_t length) {
  for (int id = 0; id < FLAG_COUNT; id++) {
    const char *name = known[id].name;
    size_t same = 0;
    while (same < length && (word[same] == name[same] || (word[same] == '-' && name[same] == '_')))
      same++;
    if (same == length && !name[same]) return id;
  }
  return -1;
}

static bool read_words(int argc, char **argv, const char **values) {
  for (int i = 1; i < argc; i++) {
    const char *word = argv[i];
    if (strcmp(word, "--") == 0 && i + 1 == argc) break;
    REQUIRE(word[0] == '-', "Extra commandline args: %s", word);
    word += word[1] == '-' ? 2 : 1;
    size_t length = strcspn(word, "=");
    int id = find_flag(word, length);
    int negated =
        strncmp(word, "no", 2) == 0 && !word[length] ? find_flag(word + 2, length - 2) : -1;
    if (negated >= SERVER_MODE) {
      values[negated] = "false";
      continue;
    }
    REQUIRE(id >= 0, "unknown command line flag '%.*s'; see --help", (int)length, word);
    REQUIRE(word[length] || id >= SERVER_MODE || i + 1 < argc, "--%s needs a value",
            known[id].name);
    values[id] = word[length] ? word + length + 1 : id >= SERVER_MODE ? "true" : argv[++i];
  }
  return true;
}

static bool read_number(const char **values, int id, double least, double most, double *number) {
  char *end = NULL;
  *number = strtod(values[id], &end);
  bool may_have_fraction = id == RTOL || id == ATOL;
  REQUIRE(end != values[id] && !*end && *number >= least && *number <= most &&
              (may_have_fraction || *number == floor(*number)),
          "--%s needs a number from %.0f to %.0f, not \"%s\"", known[id].name, least, most,
          values[id]);
  return true;
}

static bool read_switch(const char **values, int id, bool *is_on) {
  static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
  for (size_t i = 0; i < COUNT_OF(words); i++) {
    *is_on = i % 2;
    if (strcasecmp(values[id], words[i]) == 0) return true;
  }
  return FAIL("--%s needs true or false, not \"%s\"", known[id].name, values[id]);
}

bool runner_flags_parse(int argc, char **argv, runner_flags *out) {
  const char *values[FLAG_COUNT];
  for (int id = 0; id < FLAG_COUNT; id++) values[id] = known[id].usual;
  if (!read_words(argc, argv, values)) return false;
  *out = (runner_flags){.model_path = values[MODEL_PATH],
                        .data_path = values[DATA_PATH],
                        .method_name = values[METHOD_NAME],
                        .inputs = values[INPUTS],
                        .output_file = values[OUTPUT_FILE],
                        .print_output = values[PRINT_OUTPUT],
                        .etdump_path = values[ETDUMP_PATH]};
  double executions = 0, threads = 0;
  if (!read_number(values, NUM_EXECUTIONS, 1, UINT32_MAX, &executions) ||
      !read_number(values, CPU_THREADS, -1, 256, &threads) ||
      !read_number(values, RTOL, 0, UINT32_MAX, &out->bundleio_rtol) ||
      !read_number(values, ATOL, 0, UINT32_MAX, &out->bundleio_atol) ||
      !read_switch(values, SERVER_MODE, &out->server_mode) ||
      !read_switch(values, MMAP, &out->mmap) || !read_switch(values, HELP, &out->help))
    return false;
  out->num_executions = (uint64_t)executions;
  out->cpu_threads = (uint64_t)fmax(threads, 0);
  const char *mode = out->print_output;
  REQUIRE(strcmp(mode, "none") == 0 || strcmp(mode, "summary") == 0 || strcmp(mode, "all") == 0,
          "--print_output needs none, summary or all, not \"%s\"", mode);
  REQUIRE(!out->server_mode || *out->output_file, "--server_mode needs --output_file");
  return true;
}
