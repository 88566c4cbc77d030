// A run that saves what each step makes, or ends at the first NaN.
#ifndef WICK_CLI_STEP_LOG_H
#define WICK_CLI_STEP_LOG_H

#include "commands/runner.h"

// Refuses a folder that holds anything, since files of two runs could not be told apart.
bool step_log_check_folder(const char *path);

// Stands in for `runner_run`. `folder` may be NULL. Each file, and a NaN, is told on standard
// output, or in `entry` if that is a JSON object. A NaN is a failure.
bool step_log_run(const runner *model, const arguments *given, const char *folder, json_t *entry);

#endif
