// The flags of ExecuTorch's executor_runner, in any form that gflags takes.
#ifndef WICK_CLI_EXECUTOR_RUNNER_FLAGS_H
#define WICK_CLI_EXECUTOR_RUNNER_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

// A text that was not given is empty.
typedef struct runner_flags {
  const char *model_path, *data_path, *method_name, *inputs, *output_file, *print_output,
      *etdump_path;
  uint64_t num_executions, cpu_threads;  // 0 threads means one for each CPU
  double bundleio_rtol, bundleio_atol;
  bool server_mode, mmap, help;
} runner_flags;

bool runner_flags_parse(int argc, char **argv, runner_flags *out);
void runner_flags_print_help(void);

#endif
