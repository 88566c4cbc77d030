#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "allocate.h"
#include "commands/command.h"
#include "gpu.h"
#include "passes.h"
#include "report/messages.h"

enum { EXIT_DONE = 0, EXIT_REFUSED = 1, EXIT_USAGE = 2 };

static const command *const commands[] = {
    &run_command,   &bench_command, &profile_command, &inspect_command,  &check_command,
    &diff_command,  &ir_command,    &chat_command,    &generate_command, &transcribe_command,
    &serve_command, &embed_command, &devices_command};

static void print_overview(FILE *stream) {
  fputs(
      "Usage: wick COMMAND MODEL [...]\n\nRuns the .pte files that ExecuTorch exports.\n\n"
      "Commands:\n",
      stream);
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
  }
  fprintf(stream, "\nExample:\n  %s\n\n", commands[0]->example);
  fputs(
      "wick COMMAND --help lists a command's flags, and wick --version gives the version.\n"
      "Exit status: 0 on success, 1 for a refused file or input, 2 for wrong usage.\n",
      stream);
}

static void print_help(const command *self) {
  printf("Usage: wick %s %s\n\n%s.\n%s\n\nFlags:\n", self->name, self->operands, self->summary,
         self->details);
  arguments_print_flags(self->flag_groups);
  printf("\nExample:\n  %s\n", self->example);
}

// A GPU has passes of its own, so it is opened before they are looked up.
static int run_parsed(const command *self, arguments *given) {
  if (given->wants_help) {
    print_help(self);
    return EXIT_DONE;
  }
  if (!gpu_open(given)) return EXIT_REFUSED;
  if (!passes_open(given, self->flag_groups)) return EXIT_USAGE;
  return arguments_open_libraries(given) && self->run(given) ? EXIT_DONE : EXIT_REFUSED;
}

static int run(const command *self, int argc, char **argv) {
  arguments given;
  int status = arguments_parse(argc, argv, self->flag_groups, &given) ? run_parsed(self, &given)
                                                                      : EXIT_USAGE;
  if (status != EXIT_DONE) given.pipeline_cache = NULL;
  if (!gpu_close(&given)) status = EXIT_REFUSED;
  arguments_free(&given);
  return status;
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) {
    print_overview(stderr);
    return EXIT_USAGE;
  }
  const char *name = argv[1];
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (strcmp(name, commands[i]->name) == 0) return run(commands[i], argc - 1, argv + 1);
  }
  if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
    print_overview(stdout);
  } else if (strcmp(name, "--version") == 0) {
    puts("wick " WICK_VERSION);
  } else {
    report("there is no command \"%s\"; see wick --help", name);
    return EXIT_USAGE;
  }
  return EXIT_DONE;
}

int main(int argc, char **argv) {
  // A failed write then returns an error, so it can be reported and its file removed.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  int status = dispatch(argc, argv);
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  // A reader such as `head` closes its pipe on purpose.
  if (errno != EPIPE) report("cannot write to standard output: %s", strerror(errno));
  return EXIT_REFUSED;
}
