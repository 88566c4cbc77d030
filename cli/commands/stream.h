// `wick run --stream`: one run for each frame of a recording, with the state carried over.
#ifndef WICK_CLI_STREAM_H
#define WICK_CLI_STREAM_H

#include "commands/runner.h"
#include "io/labels.h"

// `model` has been loaded. `names` may be all zero.
bool stream_run(const arguments *given, runner *model, const labels *names);

#endif
