// What reads or runs a model besides the calls of wick.h.
#ifndef WICK_FUZZ_READERS_H
#define WICK_FUZZ_READERS_H

#include "backends/mcu/embed.h"
#include "harness.h"
#include "wick/device.h"

void fuzz_inspect(const wick_source *source, fuzz_setup *setup);

// Runs "forward" under a watcher, a recorder and the profiler.
void fuzz_run_with_tools(wick_session *session, const wick_value *inputs, size_t count);

// NULL if it is refused. The model lasts until the next call.
wick_device_model *fuzz_load_on_device(const wick_source *source);
bool fuzz_run_on_device(wick_device_model *model);

// The files of a model that is named "model", or NULL. They last until the next call.
const wick_embedded *fuzz_embed(const wick_source *source, const fuzz_setup *setup,
                                wick_embed_target target);

#endif
