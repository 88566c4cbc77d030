// A command is one file that defines one of these, and one entry in the table of main.c.
#ifndef WICK_CLI_COMMAND_H
#define WICK_CLI_COMMAND_H

#include "arguments.h"

typedef struct command {
  const char *name;
  const char *operands, *summary, *details, *example;  // for --help
  unsigned flag_groups;
  bool (*run)(const arguments *given);
} command;

extern const command diff_command, ir_command, embed_command, devices_command;
extern const command run_command, bench_command, profile_command, inspect_command, check_command;
extern const command chat_command, generate_command, transcribe_command, serve_command;

#endif
