// The inputs of `wick run --stream`: one takes the frames, some take an output of the frame before
// as their state, and the rest stay as they are.
#ifndef WICK_CLI_STREAM_INPUTS_H
#define WICK_CLI_STREAM_INPUTS_H

#include "commands/runner.h"
#include "io/frames.h"

#define NO_OUTPUT SIZE_MAX

typedef struct stream_inputs {
  size_t frame_input;
  frames source;   // whose last frame that input is
  size_t *fed_by;  // for each input: the output that is its next value, or NO_OUTPUT
  bool *is_state;  // for each output: whether it is only that, and no answer
} stream_inputs;

// Opens the recording, and sets the model's first inputs. Free `out` after a failure too.
bool stream_inputs_open(const arguments *given, runner *model, stream_inputs *out);

// Copies the state from the last run's outputs to the inputs.
void stream_inputs_advance(const stream_inputs *self, runner *model);

void stream_inputs_free(stream_inputs *self);

#endif
